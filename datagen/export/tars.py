"""WebDataset: tar files named by part, in which a row's members share a key."""

import io
import json
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np

from leaveout.datagen.export.rows import RowStream, ending

_TAR_BYTES = 256 * 2**20
_TAR_ROWS = 20_000


def write_tars(stream: RowStream, folder: Path) -> dict[str, str]:
    """Write the export, and return the pattern of each part's files."""
    sizes = {}
    for part in stream.parts:
        rows = stream.each(_shuffled(stream, stream.rows_of(part)))
        for number, first in zip(count(), rows):
            name = f"{part}-{number:06d}.tar"
            sizes[name] = _fill_tar(folder / name, chain([first], rows), stream.main_picture)
    (folder / "sizes.json").write_text(json.dumps(sizes, indent=1))  # open_clip counts samples by this
    return {part: f"{part}-*.tar" for part in stream.parts}


def _shuffled(stream: RowStream, rows: np.ndarray) -> np.ndarray:
    """Rows are shuffled once, because a reader of tars can only shuffle within its buffer.

    Hugging Face takes its types from the first samples, and an empty array has none. So a row with
    boxes comes first.
    """
    order = np.random.default_rng(0).permutation(rows)
    ragged = [name for name, column in stream.columns.items() if column.kind == "ragged" and column.shape]
    if not ragged:
        return order
    batches = stream.dataset.batches(order, ragged)
    arrays_by_row = chain.from_iterable(zip(*batch.values(), strict=True) for batch in batches)
    first = next((place for place, arrays in enumerate(arrays_by_row) if all(map(len, arrays))), 0)
    order[[0, first]] = order[[first, 0]]
    return order


def _fill_tar(path: Path, rows: Iterator[dict[str, Any]], main_picture: str | None) -> int:
    """Take rows until the tar is full, and return how many it holds."""
    taken = 0
    with tarfile.open(path, "w") as tar:
        for row in islice(rows, _TAR_ROWS):
            for name, data in _members(row, main_picture):
                member = tarfile.TarInfo(f"{row['row']:08d}.{name}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
            taken += 1
            if tar.offset >= _TAR_BYTES:
                break
    return taken


def _members(row: dict[str, Any], main_picture: str | None) -> Iterator[tuple[str, bytes]]:
    """Text and single numbers go in `json`; a picture or an array is a member of its own."""
    plain = {}
    for name, value in row.items():
        if isinstance(value, bytes):
            yield f"{name}.{ending(value)}", value
        elif isinstance(value, list):
            yield f"{name}.zip", _zipped(value)
        elif isinstance(value, np.ndarray):
            file = io.BytesIO()
            np.save(file, value, allow_pickle=False)
            yield f"{name}.npy", file.getvalue()
        else:
            plain[name] = value.item() if isinstance(value, np.generic) else value
    if main_picture and isinstance(picture := row[main_picture], bytes):
        yield ending(picture), picture  # open_clip knows a picture only by a bare ending
    yield "txt", row["text"].encode()
    yield "json", json.dumps(plain, ensure_ascii=False).encode()


def _zipped(pictures: list[bytes]) -> bytes:
    """Any number of files as one member, since Hugging Face wants the same members in every sample."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, data in enumerate(pictures):
            archive.writestr(zipfile.ZipInfo(f"{number:02d}.{ending(data)}"), data)
    return file.getvalue()
