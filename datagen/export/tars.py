"""WebDataset: tar files named by part, in which a row's members share a key."""

import io
import json
import tarfile
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np

from leaveout.datagen.export.rows import RowStream, ending
from leaveout.datagen.store.split import LABEL_NAMES

_TAR_BYTES = 256 * 2**20
_TAR_ROWS = 20_000


def write_tars(stream: RowStream, folder: Path) -> None:
    """Rows are shuffled once, because a reader of tars can only shuffle within its buffer."""
    for label, part in enumerate(LABEL_NAMES):
        rows = stream.each(np.random.default_rng(0).permutation(np.flatnonzero(stream.split.labels == label)))
        for number, first in zip(count(), rows):
            with tarfile.open(folder / f"{part}-{number:06d}.tar", "w") as tar:
                for row in islice(chain([first], rows), _TAR_ROWS):
                    for name, data in _members(row):
                        member = tarfile.TarInfo(f"{row['row']:08d}.{name}")
                        member.size = len(data)
                        tar.addfile(member, io.BytesIO(data))
                    if tar.offset >= _TAR_BYTES:
                        break


def _members(row: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    """Text and single numbers go in `json`; a picture or an array is a member of its own."""
    plain = {}
    for name, value in row.items():
        if isinstance(value, bytes):
            yield f"{name}.{ending(value)}", value
        elif isinstance(value, list):
            yield from ((f"{name}.{i:02d}.{ending(data)}", data) for i, data in enumerate(value))
        elif isinstance(value, np.ndarray):
            file = io.BytesIO()
            np.save(file, value, allow_pickle=False)
            yield f"{name}.npy", file.getvalue()
        else:
            plain[name] = value.item() if isinstance(value, np.generic) else value
    yield "txt", row["text"].encode()
    yield "json", json.dumps(plain, ensure_ascii=False).encode()
