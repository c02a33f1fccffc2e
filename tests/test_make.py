"""What `make` and pip decide before anything is installed."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("python", "system", "machine", "expected"),
    [
        ("3.11", "linux", "x86_64", {"bpy", "numpy", "decord"}),
        ("3.11", "linux", "aarch64", set()),
        ("3.11", "darwin", "arm64", {"bpy", "numpy"}),
        ("3.12", "linux", "x86_64", {"decord"}),
        ("3.13", "darwin", "arm64", set()),
    ],
)
def test_blender_and_decord_are_asked_for_only_where_they_have_wheels(python, system, machine, expected):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    where = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    requirements = map(Requirement, extras["blender"] + extras["dev"])
    asked = {each.name for each in requirements if not each.marker or each.marker.evaluate(where)}
    assert asked & {"bpy", "numpy", "decord"} == expected


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="this Python stands in for the installed one")
def test_a_machine_without_python_311_gets_one(tmp_path):
    def find(path):
        return subprocess.run(
            [ROOT / "scripts/find-python"], cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True
        )

    nothing = find(tmp_path)
    assert nothing.returncode == 1 and "Install Python 3.11, uv or micromamba" in nothing.stderr
    installer = tmp_path / "micromamba"  # its fifth argument is the prefix
    mkdir, ln = shutil.which("mkdir"), shutil.which("ln")
    installer.write_text(f'#!/bin/sh\n{mkdir} -p "$5/bin"; {ln} -s "{sys.executable}" "$5/bin/python3.11"\n')
    installer.chmod(0o755)
    assert find(tmp_path).stdout == f"{tmp_path}/.python/conda/bin/python3.11\n"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_locks_that_dvc_writes_leave_git_clean(cli, tmp_path):
    cli("git", "clone", "--quiet", ROOT, tmp_path)
    cli("make", "locks")
    for folder in (tmp_path, *tmp_path.glob("pipelines/*")):
        lock = folder / "dvc.lock"
        assert not lock.exists() or "md5" not in lock.read_text(), f"{lock} was committed with checksums"
        lock.write_text("schema: '2.0'\nstages: {report: {cmd: changed}}\n")
    assert cli("git", "status", "--short").stdout == "", "commit a copy of the empty dvc.lock for each"
