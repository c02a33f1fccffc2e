import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_readmes_tour_runs(cli, tmp_path):
    """Every command of the README but those that set up a checkout, which CI and test_install.py run."""
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    script = "\n".join(line for line in lines if not line.startswith(("make ", "pip ", "source ")))
    done = cli("bash", "-ec", script)
    assert "accuracy_all" in done.stdout and "top1" in done.stdout
    page = (tmp_path / "tour" / "report.html").read_text()
    for picture in ("Information gain", "Saliency boxes", "Latent traversals", "Retrieved references"):
        assert picture in page


@pytest.mark.parametrize(
    "page, printed",
    [("README.md", "0."), ("docs/sources/adding.md", "loud high"), ("docs/evaluation.md", "0.")],
)
def test_python_examples_run(cli, tmp_path, page, printed):
    (tmp_path / "example.py").write_text(blocks(page, "python")[0])
    assert printed in cli(sys.executable, "example.py").stdout


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    ]
    assert links
    for page, link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name}: {link}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name}: {link}"
