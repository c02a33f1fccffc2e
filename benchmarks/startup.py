"""Whole commands beside the import of the libraries that they cannot do without."""

import subprocess
import sys
from itertools import count
from pathlib import Path

from benchmarks.result import Result
from benchmarks.timing import median_seconds

IMPORTS = "import numpy, h5py, typer"


def run(scratch: Path) -> list[Result]:
    def call(*command: object) -> None:
        subprocess.run(list(map(str, command)), check=True, capture_output=True)

    datagen, folders = Path(sys.executable).with_name("datagen"), count()
    seconds = median_seconds(
        {
            "peer": lambda: call(sys.executable, "-c", IMPORTS),
            "--help": lambda: call(datagen, "--help"),
            "toy": lambda: call(datagen, "toy", "--out", scratch / str(next(folders))),
        },
        rounds=11,
    )
    return [
        Result(
            f"`datagen {job}`",
            f'`python -c "{IMPORTS}"`',
            seconds[job] / seconds["peer"],
            "× the time",
            at_most=limit,
            detail=f"{seconds[job]:.3f} s, {seconds['peer']:.3f} s",
        )
        for job, limit in (("--help", 2), ("toy", 3))
    ]
