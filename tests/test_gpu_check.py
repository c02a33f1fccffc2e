import sys

from benchmarks.gpu_check import CASES
from leaveout.models import catalogue
from tests.conftest import ROOT


def test_it_covers_every_model():
    built_in = [name for name in catalogue.names() if isinstance(catalogue.find(name).location, str)]
    assert {model for model, *_ in CASES} == set(built_in)


def test_without_a_gpu_it_says_so_and_fails(cli):
    done = cli(sys.executable, "-m", "benchmarks.gpu_check", cwd=ROOT, status=1)
    assert "finds no GPU" in done.stderr
