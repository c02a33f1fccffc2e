"""The package as users get it: built, installed elsewhere, and run from a folder of their own."""

import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_renders_trains_and_reports(cli, tmp_path, origin):
    clone, home, work = (tmp_path / name for name in ("clone", "env", "mes données"))
    cli("git", "clone", "--quiet", ROOT, clone)
    venv.create(home)
    # The dependencies are borrowed. A path file does not run other path files, so the checkout is not seen.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    package = f"git+{clone.as_uri()}"
    if origin == "wheel":
        cli(sys.executable, "-m", "build", "--wheel", "--no-isolation", clone)
        (package,) = clone.glob("dist/*.whl")
    cli(
        home / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        package,
    )
    shutil.rmtree(clone)

    for name in ("models", "blender"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    found = cli(home / "bin/python", "-c", "import datagen; print(datagen.__file__)")
    assert found.stdout.startswith(str(packages))
    datagen, models = home / "bin/datagen", home / "bin/models"
    if origin == "wheel":
        cli(datagen, "blender", "--n-per-desc", 2, "--quality", "draft", "--resolution", 64, cwd=work)
    else:
        cli(datagen, "thor", cwd=work)
    (dataset,) = (work / "datasets").iterdir()
    assert "test_novel" in cli(models, "train", "ide-joint", dataset, cwd=work).stdout
    cli(models, "report", "runs", "--out", "report.html", cwd=work)
    assert "SHORTCUT" in (work / "report.html").read_text()
