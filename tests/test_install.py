"""The package as users get it: built, installed elsewhere, and run from a folder of their own."""

import json
import re
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Uses every public name, then lists the files that are loaded as more than one module.
LOADED_TWICE = """
import collections, importlib, json, os, sys, leaveout
for name in sys.argv[1:]:
    importlib.import_module(name)
assert all(getattr(leaveout, name) for name in leaveout.__all__)
copies = collections.defaultdict(set)
for name, module in sys.modules.items():
    if name.partition(".")[0] in ("leaveout", "datagen", "models"):
        copies[os.path.realpath(module.__file__)].add(id(module))
print(json.dumps([len(copies), [file for file, modules in copies.items() if len(modules) > 1]]))
"""


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_renders_trains_and_reports(cli, tmp_path, origin, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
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

    for name in ("models", "datagen", "blender"):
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
    if origin == "wheel":
        check_the_python_interface(cli, home / "bin/python", work)


def check_the_python_interface(cli, python, work):
    """`work` has a models/, a datagen/ and a blender/ of its own, which stop whoever imports them."""
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    (work / "example.py").write_text(example)
    assert 0.9 < float(cli(python, "example.py", cwd=work).stdout.split()[-1]) <= 1

    old_names = ["models.vision", "models.api", "datagen.cli", "datagen.sources.toy"]
    for options in ({"cwd": work}, {}):  # the old names can be reached only away from the user's own
        loaded, twice = json.loads(
            cli(python, "-c", LOADED_TWICE, *([] if options else old_names), **options).stdout
        )
        assert loaded > 100 and not twice

    (work / "typed.py").write_text(
        "import leaveout\nreveal_type(leaveout.train)\nreveal_type(leaveout.Toy())\nleaveout.no_such_name\n"
    )
    skipped = (
        "torch.*,numpy.*,scipy.*,sklearn.*,matplotlib.*,transformers.*,pydantic.*,ray.*,pandas.*,av.*,cv2.*"
    )
    (work / "mypy.ini").write_text(
        f"[mypy]\n[mypy-{skipped}]\nfollow_imports=skip\nfollow_imports_for_stubs=True\n"
    )
    said = cli(
        sys.executable, "-m", "mypy", "--python-executable", python, "typed.py", cwd=work, status=1
    ).stdout
    assert "-> leaveout.models.runs.run.Run" in said and '"leaveout.datagen.sources.toy.Toy"' in said
    assert re.findall("error: (.*)", said) == ['Module has no attribute "no_such_name"  [attr-defined]']
