"""Image files with a CSV."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from leaveout.datagen.export.rows import RowStream, ending
from leaveout.datagen.sheets import column_key, write_csv

TABLE = "metadata.csv"
_FOLDER_ROWS = 10_000


def write_files(stream: RowStream, folder: Path) -> None:
    with (folder / TABLE).open("w", encoding="utf-8", newline="") as file:
        write_csv(file, [list(_header(stream))])
        write_csv(file, (list(_cells(stream, row, folder)) for row in stream.each()))


def _dimensions(stream: RowStream, column: str) -> list[str]:
    """The CSV columns that a column is spread over: those of the vector, and otherwise none."""
    names = stream.dataset.manifest.dimensions if column == "vector" else []
    clash = set(map(column_key, names)) & set(map(column_key, stream.columns))
    return [f"vector_{name}" for name in names] if clash else names


def _header(stream: RowStream) -> Iterator[str]:
    main = next((name for name in ("image", "frame") if name in stream.columns), None)
    for name in stream.columns:
        # "file_name" is where loaders of image folders look for a row's picture.
        yield from _dimensions(stream, name) or ["file_name" if name == main else name]


def _cells(stream: RowStream, row: dict[str, Any], folder: Path) -> Iterator[Any]:
    def store(data: bytes, column: str, item: str = "") -> str:
        path = f"{column}/{row['row'] // _FOLDER_ROWS:04d}/{row['row']:08d}{item}.{ending(data)}"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
        return path

    for name, column in stream.columns.items():
        value = row[name]
        if column.kind == "bytes":
            yield store(value, name)
        elif column.kind == "bytes-list":
            yield json.dumps([store(data, name, f"_{i:02d}") for i, data in enumerate(value)])
        elif name == "vector" and stream.dataset.manifest.dimensions:
            yield from value
        else:
            yield json.dumps(value.tolist()) if isinstance(value, np.ndarray) else value
