import re
import runpy
import sys
from pathlib import Path

import pytest

import leaveout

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


def test_the_tutorial_gives_the_figures_that_it_shows(cli, tmp_path):
    done = cli("bash", "-ec", "".join(blocks("docs/tutorial.md", "sh")))
    assert blocks("docs/tutorial.md", "text")[0].strip() in " ".join(done.stdout.split())
    shown = re.findall(r"^\| `(ide.*?)` \| (\S+) \| (\S+) \|", (ROOT / "docs/tutorial.md").read_text(), re.M)
    assert len(shown) == 2
    for model, *figures in shown:
        scores = leaveout.Run(tmp_path / "runs/toy" / model).metrics["test_novel"]
        assert [scores["accuracy"], scores["accuracy_all"]] == pytest.approx(
            list(map(float, figures)), abs=0.02
        )
    for file in ("toy-preview.png", "pictures/information-gain.png", "report.html"):
        assert (tmp_path / file).stat().st_size > 10_000


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_python_examples_print_a_high_accuracy(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(blocks(page, "python")[0])
    runpy.run_path("example.py", run_name="__main__")
    assert 0.9 < float(capsys.readouterr().out.split()[-1]) <= 1


def test_the_example_of_ones_own_scores_prints_what_it_says(cli, tmp_path):
    example = blocks("docs/evaluation.md", "python")[0]
    (tmp_path / "example.py").write_text(example)
    printed = [f"{float(figure):.2f}" for figure in cli(sys.executable, "example.py").stdout.split()]
    assert printed == example.rpartition("#")[2].split()


def test_the_example_of_a_source_runs(cli, tmp_path):
    (tmp_path / "example.py").write_text(blocks("docs/sources/adding.md", "python")[0])
    assert "loud high" in cli(sys.executable, "example.py").stdout


def test_the_readmes_links_lead_somewhere():
    """`make docs` checks those of the manual."""
    links = re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / "README.md").read_text())
    assert len(links) > 20
    assert [link for link in links if not (ROOT / link).exists()] == []
