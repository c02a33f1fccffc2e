"""A small model's training time with the default threads, beside one thread and all of them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.result import Result
from benchmarks.timing import median_seconds
from leaveout import datagen

CORES = os.cpu_count() or 1
ROUNDS = 2


def run(scratch: Path) -> list[Result]:
    """Measure on the machine as it is, and then with a busy loop for each core."""
    dataset = datagen.generate(datagen.Toy(), scratch / "toy")
    choices = {"default": None, "one": 1, "all": CORES}
    jobs = {name: partial(_train, dataset.path, threads) for name, threads in choices.items()}
    results = []
    for loops in (0, CORES):
        with _busy_loops(loops):
            seconds = median_seconds(dict(jobs), ROUNDS)
        results.append(
            Result(
                f"`toy-clip` with the default threads, beside {loops} busy loops",
                "the faster of one thread and all",
                seconds["default"] / min(seconds["one"], seconds["all"]),
                "× the time",
                at_most=1.2,
                detail=", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()),
            )
        )
    return results


def _train(dataset: Path, threads: int | None) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    if threads:
        environment["OMP_NUM_THREADS"] = str(threads)
    out = tempfile.mkdtemp(dir=dataset.parent)
    command = [
        "-P",
        "-m",
        "models",
        "train",
        "toy-clip",
        str(dataset),
        "--set",
        "min_steps=300",
        "--out",
        out,
    ]
    subprocess.run([sys.executable, *command], env=environment, check=True, capture_output=True)


@contextmanager
def _busy_loops(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        yield
