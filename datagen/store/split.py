"""A split, and its file."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import h5py
import numpy as np

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.store.files import replacing
from leaveout.datagen.store.hdf5 import create_hdf5, open_hdf5, put, utf8
from leaveout.datagen.store.manifest import FORMAT, check_format
from leaveout.datagen.store.recipe import PARTS, Recipe

if TYPE_CHECKING:
    from leaveout.datagen.store.dataset import Dataset

TRAIN, VAL, TEST_SEEN, TEST_NOVEL, UNUSED = range(5)
_CHUNK = 2**18
_DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError)


def chunks(n: int) -> Iterator[slice]:
    """Cut `range(n)` up, so that temporary arrays stay small however many rows there are."""
    return (slice(start, min(n, start + _CHUNK)) for start in range(0, n, _CHUNK))


@dataclass(frozen=True, eq=False)
class Split:
    """Which part each row is in. `train`, `val`, `test_seen` and `test_novel` are ascending row numbers."""

    recipe: Recipe
    labels: np.ndarray  # int8, a row's place in `PARTS`, or `UNUSED`
    held_out: tuple[str, ...]
    dataset_fingerprint: str
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.recipe.name

    @cached_property
    def train(self) -> np.ndarray:
        return np.flatnonzero(self.labels == TRAIN)

    @cached_property
    def val(self) -> np.ndarray:
        return np.flatnonzero(self.labels == VAL)

    @cached_property
    def test_seen(self) -> np.ndarray:
        return np.flatnonzero(self.labels == TEST_SEEN)

    @cached_property
    def test_novel(self) -> np.ndarray:
        return np.flatnonzero(self.labels == TEST_NOVEL)

    @property
    def parts(self) -> dict[str, np.ndarray]:
        """Each part's rows."""
        return {part: getattr(self, part) for part in PARTS}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many rows each part has, and how many are unused."""
        total = sum(np.bincount(self.labels[span], minlength=UNUSED + 1) for span in chunks(len(self.labels)))
        return dict(zip((*PARTS, "unused"), np.asarray(total).tolist(), strict=True))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the rows, their parts or the held-out compositions do."""
        digest = hashlib.sha256(json.dumps([self.dataset_fingerprint, self.held_out]).encode())
        digest.update(self.labels.data)
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the split's file."""
        with replacing(Path(path)) as temporary, create_hdf5(temporary) as file:
            file.attrs["format"] = FORMAT
            texts = {
                "recipe": [json.dumps(asdict(self.recipe))],
                "dataset_fingerprint": [self.dataset_fingerprint],
                "fingerprint": [self.fingerprint],
                "held_out": list(self.held_out),
                "notes": list(self.notes),
            }
            for name, values in texts.items():
                put(file, name, utf8(values))
            for label, part in enumerate(PARTS):
                stored = file.create_dataset(part, (self.sizes[part],), np.int64, track_times=False)
                done = 0
                for span in chunks(len(self.labels)):
                    rows = np.flatnonzero(self.labels[span] == label) + span.start
                    stored[done : done + len(rows)] = rows
                    done += len(rows)

    @classmethod
    def load(cls, path: str | os.PathLike[str], dataset: Dataset) -> Split:
        """Read a split's file, refusing one that is damaged or was made for other rows."""
        split, intact = read_split(Path(path), dataset)
        if not intact:
            raise _damaged(path, "its rows do not match its checksum")
        return split


def read_split(path: Path, dataset: Dataset) -> tuple[Split, bool]:
    """A split as its file has it, and whether that matches the file's checksum."""
    recipe = read_recipe(path)
    try:
        with open_hdf5(path) as file:
            if _texts(file, "dataset_fingerprint") != (dataset.fingerprint,):
                raise LeaveoutError(
                    f"the split {path} was made for other rows than {dataset.path} now has.\n"
                    "Make it again with datagen split, or delete it."
                )
            labels = np.full(len(dataset), UNUSED, np.int8)
            for label, part in enumerate(PARTS):
                for span in chunks(len(file[part])):
                    rows = file[part][span]
                    if not 0 <= rows.min() <= rows.max() < len(dataset):
                        raise ValueError(f"{part} has rows that the data set lacks")
                    if (other := labels[rows].min()) != UNUSED:
                        raise ValueError(f"it leaks: {PARTS[other]} and {part} share rows")
                    labels[rows] = label
            split = Split(
                recipe, labels, _texts(file, "held_out"), dataset.fingerprint, _texts(file, "notes")
            )
            return split, _texts(file, "fingerprint") == (split.fingerprint,)
    except _DAMAGE as error:
        raise _damaged(path, error) from error


def read_recipe(path: Path) -> Recipe:
    """How a stored split was made, whichever rows it was made for."""
    try:
        with open_hdf5(path) as file:
            check_format(file.attrs["format"], path)
            fields = json.loads(_texts(file, "recipe")[0])
        lists = {"leave_out": tuple(fields["leave_out"]), "assigned": tuple(map(tuple, fields["assigned"]))}
        return Recipe(**fields | lists)
    except _DAMAGE as error:
        raise _damaged(path, error) from error


def _texts(file: h5py.File, name: str) -> tuple[str, ...]:
    return tuple(text.decode() for text in file[name][:].tolist())


def _damaged(path: object, cause: object) -> LeaveoutError:
    return LeaveoutError(f"the split {path} is damaged: {cause}.\nRun the command that made it again.")
