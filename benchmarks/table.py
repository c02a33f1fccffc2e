"""`datagen table` on a long table and on a wide one, beside a process that calls `pandas.read_csv`."""

import statistics
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.result import Result
from benchmarks.timing import command_cost

PANDAS = "import pandas, sys; pandas.read_csv(sys.argv[1])"
ROUNDS = 3


def made_up_table(rows: int, width: int) -> pa.Table:
    rng = np.random.default_rng(0)
    words = {name: [f"{name}{i}" for i in rng.integers(40, size=rows)] for name in ("attr", "obj")}
    return pa.table(words | {f"f{i}": (4 * rng.normal(size=rows)).round(5) for i in range(width)})


def costs(file: Path, peer_file: Path) -> tuple[float, float, float]:
    """Our median seconds, those of pandas, and our peak megabytes."""
    datagen = Path(sys.executable).with_name("datagen")
    ours, theirs = [], []
    for turn in range(ROUNDS):
        out = f"{file}-{turn}"
        ours.append(command_cost(datagen, "table", file, "--words", "attr,obj", "--out", out))
        theirs.append(command_cost(sys.executable, "-c", PANDAS, peer_file)[0])
    seconds, megabytes = zip(*ours, strict=True)
    return statistics.median(seconds), statistics.median(theirs), max(megabytes)


def run(scratch: Path) -> list[Result]:
    results = []
    for kind, rows, width in (("csv", 50_000, 512), ("parquet", 50_000, 512), ("csv", 12, 4000)):
        table = made_up_table(rows, width)
        file = scratch / f"{width}.{kind}"
        (csv.write_csv if kind == "csv" else parquet.write_table)(table, file)
        ours, theirs, peak = costs(file, file.with_suffix(".csv"))
        job = f"`datagen table`, {rows:,} × {width:,} in a .{kind} file"
        detail = f"{ours:.2f} s, {theirs:.2f} s"
        results.append(
            Result(job, "`pandas.read_csv`", ours / theirs, "× the time", at_most=2, detail=detail)
        )
        if rows > width:
            size = 4 * rows * width / 1e6
            detail = f"{peak:.0f} MB, {size:.0f} MB"
            results.append(Result(job, "its vectors", peak / size, "× the memory", at_most=4, detail=detail))
    return results
