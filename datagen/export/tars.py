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
from PIL import Image

from leaveout.datagen.export.rows import RowStream, ending, to_png
from leaveout.datagen.store.dataset import Dataset

_TAR_BYTES = 256 * 2**20
_TAR_ROWS = 20_000

Members = Iterator[tuple[str, bytes]]  # a sample's files, by their endings


def write_tars(stream: RowStream, folder: Path) -> dict[str, str]:
    """Write the export, and return the pattern of each part's files."""
    sizes = {}
    keeps_jpeg = stream.main_picture in stream.photos and _all_jpeg(stream.dataset, str(stream.main_picture))
    for part in stream.parts:
        rows = stream.each(_shuffled(stream, stream.rows_of(part)))
        samples = ((row["row"], _members(row, stream, keeps_jpeg)) for row in rows)
        for number, first in zip(count(), samples):
            name = f"{part}-{number:06d}.tar"
            sizes[name] = _fill_tar(folder / name, chain([first], samples))
    (folder / "sizes.json").write_text(json.dumps(sizes, indent=1))  # open_clip counts samples by this
    return {part: f"{part}-*.tar" for part in stream.parts}


def _all_jpeg(dataset: Dataset, column: str) -> bool:
    pieces = np.array_split(np.arange(len(dataset)), 1 + len(dataset) // 256)
    return all(ending(photo) == "jpg" for rows in pieces for photo in dataset.read_encoded(rows, column))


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


def _fill_tar(path: Path, samples: Iterator[tuple[int, Members]]) -> int:
    """Take rows' members until the tar is full, and return how many it holds."""
    taken = 0
    with tarfile.open(path, "w") as tar:
        for row, members in islice(samples, _TAR_ROWS):
            for name, data in members:
                member = tarfile.TarInfo(f"{row:08d}.{name}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
            taken += 1
            if tar.offset >= _TAR_BYTES:
                break
    return taken


def _members(row: dict[str, Any], stream: RowStream, keeps_jpeg: bool) -> Members:
    """Text and single numbers go in `json`; a picture or an array is a member of its own.

    All samples need the same members, and photos are stored in several formats. So a column of photos is
    PNG here, and the stored files serve as the bare member only if all are JPEG.
    """
    plain, uniform = {}, row | {name: _as_png(row[name]) for name in stream.photos}
    for name, value in uniform.items():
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
    picture = (row if keeps_jpeg else uniform).get(stream.main_picture or "")
    if isinstance(picture, bytes):
        yield ending(picture), picture  # open_clip knows a picture only by a bare ending
    yield "txt", row["text"].encode()
    yield "json", json.dumps(plain, ensure_ascii=False).encode()


def _as_png(photo: bytes) -> bytes:
    with Image.open(io.BytesIO(photo)) as image:
        return to_png(np.asarray(image.convert("RGB")), "image")


def _zipped(pictures: list[bytes]) -> bytes:
    """Any number of files as one member, since Hugging Face wants the same members in every sample."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, data in enumerate(pictures):
            archive.writestr(zipfile.ZipInfo(f"{number:02d}.{ending(data)}"), data)
    return file.getvalue()
