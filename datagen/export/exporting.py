"""Where an export goes. It appears whole or not at all, and replaces nothing but an earlier export."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.export.files import write_files
from leaveout.datagen.export.rows import RowStream
from leaveout.datagen.export.tars import write_tars
from leaveout.datagen.store.dataset import Dataset
from leaveout.datagen.store.files import write_lock
from leaveout.datagen.store.split import Split
from leaveout.datagen.terminal import progress

FORMATS = ("csv", "parquet", "webdataset")
ABOUT = "_leaveout.json"  # readers of a Parquet folder skip names that start with an underscore


def export_dataset(
    dataset: Dataset | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    split: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write all rows, each with its part, to the folder `out` (default: `exports/<name>-<format>`).

    The default format is `csv`. An `out` that ends in `.parquet` is a single file of that format.
    """
    single = out is not None and Path(out).suffix.lower() == ".parquet"
    format = (format or ("parquet" if single else "csv")).lower()
    if format not in FORMATS:
        raise LeaveoutError(
            f'there is no format "{format}".\nUse csv (image files with a table), parquet or webdataset.'
        )
    if single and format != "parquet":
        raise LeaveoutError(f"{out} names a Parquet file, but --format is {format}.\nGive --out a folder.")
    dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
    parts = dataset.split(split)
    target = Path("exports", f"{dataset.path.resolve().name}-{format}") if out is None else Path(out)
    _check_target(target, single, overwrite)
    about = _about(dataset, parts, format)
    with _staged(target.resolve()) as staged, progress(len(dataset), "export") as advance:
        stream = RowStream(dataset, parts, advance)
        if not single:
            staged.mkdir()
            (staged / ABOUT).write_text(json.dumps(about, indent=1, ensure_ascii=False), encoding="utf-8")
        if format == "parquet":
            from leaveout.datagen.export.parquet import write_parquet

            write_parquet(stream, staged if single else staged / "rows.parquet", about)
        else:
            (write_files if format == "csv" else write_tars)(stream, staged)
    return target


def _about(dataset: Dataset, split: Split, format: str) -> dict[str, Any]:
    manifest = dataset.manifest
    return {
        "format": 1,
        "layout": format,
        **manifest.identity,
        "provenance": asdict(manifest.provenance),
        "fingerprint": dataset.fingerprint,
        "rows": len(dataset),
        "columns": {name: asdict(column) for name, column in dataset.columns.items()},
        "dimensions": manifest.dimensions,
        "split": {
            "name": split.name,
            "sizes": split.sizes,
            "held_out": split.held_out,
            "val_held_out": split.val_held_out,
        },
    }


def _check_target(target: Path, single: bool, overwrite: bool) -> None:
    if Path.cwd().is_relative_to(target.resolve()):
        raise LeaveoutError(f"{target} holds the current folder.\nGive --out a new folder.")
    if not target.exists() or (not single and target.is_dir() and not any(target.iterdir())):
        return
    if single:
        from leaveout.datagen.export.parquet import is_export

        ours = is_export(target)
    else:
        ours = (target / ABOUT).is_file()
    if not ours:
        raise LeaveoutError(f"{target} exists, and is not an export.\nChoose another --out.")
    if not overwrite:
        raise LeaveoutError(
            f"{target} holds an earlier export.\nReplace it with --overwrite, or choose another --out."
        )


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    """Yield a path that then replaces `target`. Its fixed place lets a run clear what a killed one left."""
    work = target.with_name(f".{target.name}.exporting")
    work.mkdir(parents=True, exist_ok=True)
    with write_lock(work / "lock", target):
        try:
            shutil.rmtree(work / "run", ignore_errors=True)
            (work / "run").mkdir()
            yield work / "run" / "new"
            if target.is_dir():
                target.rename(work / "run" / "old")
            (work / "run" / "new").replace(target)
        finally:
            shutil.rmtree(work, ignore_errors=True)
