"""The regions of rows: as pixels, or as ResNet features that are computed once and cached."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from leaveout import datagen
from leaveout.datagen.support import SIDE, load_image, note, progress
from leaveout.models.masked.resnet import FEATURES, ResNet
from leaveout.models.runs.tensorfile import DamagedError, digest, read_tensors, write_tensors
from leaveout.models.training.devices import gather, rank, world_size

_CHUNK = 256  # rows in one file of the cache: the most that a kill can cost


class Regions(Protocol):
    """Where a corpus gets its regions."""

    most: int  # in one row

    def read(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The `regions`, `boxes` and `present` of `Samples`."""


class NoRegions:
    """For the text-only models."""

    most = 0

    def read(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        empty = torch.zeros(len(rows), 0, FEATURES)
        return empty, torch.zeros(len(rows), 0, 4), torch.zeros(len(rows), 0, dtype=torch.bool)


def decode(jpegs: Sequence[bytes]) -> Tensor:
    """JPEG files -> (images, 112, 112, 3) uint8."""
    return torch.from_numpy(np.stack([load_image(jpeg, (SIDE, SIDE)) for jpeg in jpegs]))


def relative_boxes(boxes: np.ndarray, frame_size: Sequence[int]) -> np.ndarray:
    """The whole frame's box and then `boxes`, as shares of the frame's (width, height)."""
    shares = np.reshape(boxes, (-1, 4)) / np.tile(frame_size, 2)
    return np.vstack([[0, 0, 1, 1], shares]).astype(np.float32)


class Pixels:
    """Decodes the stored JPEGs on each read, for training the ResNet."""

    def __init__(self, dataset: datagen.Dataset) -> None:
        self.dataset = dataset
        boxes = list(map(relative_boxes, dataset.column("boxes"), dataset.column("frame_size")))
        self.boxes = np.concatenate(boxes)
        self.counts = np.array(list(map(len, boxes)))
        self.starts = self.counts.cumsum() - self.counts
        self.most = int(self.counts.max())

    def read(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        places = np.arange(self.counts[rows].max())
        present = places < self.counts[rows, None]
        numbers = (self.starts[rows, None] + places)[present]
        shown = torch.from_numpy(present)
        return (
            _pad(self._values(rows, numbers), shown),
            _pad(torch.from_numpy(self.boxes[numbers]), shown),
            shown,
        )

    def images(self, rows: np.ndarray) -> Tensor:
        """Each row's frame and then its regions, one row after another."""
        stored = self.dataset.read(rows, ["frame", "regions"])
        pairs = zip(stored["frame"], stored["regions"], strict=True)
        return decode([jpeg for frame, regions in pairs for jpeg in (frame, *regions)])

    def _values(self, rows: np.ndarray, numbers: np.ndarray) -> Tensor:
        return self.images(rows)


class Features(Pixels):
    """Frozen features, cached by data set and weights. They are read from disk, so memory is no limit."""

    def __init__(self, dataset: datagen.Dataset, resnet: ResNet, device: torch.device) -> None:
        super().__init__(dataset)
        self.resnet, self.device = resnet, device
        self.folder = _cache_folder(f"{dataset.fingerprint[:24]}-{digest(resnet.state_dict())[:24]}")
        firsts = range(0, len(dataset), _CHUNK)
        mine = [first for first in firsts[rank() :: world_size()] if not self._file(first).exists()]
        with progress(len(mine) * _CHUNK, "ResNet features") as advance:
            for first in mine:
                self._compute(first)
                advance(_CHUNK)
        gather(None)  # wait for the other processes' shares
        with tempfile.TemporaryFile(dir=self.folder) as joined:
            for first in firsts:
                try:
                    features = read_tensors(self._file(first))[0]["features"]
                except DamagedError:  # or it lies in another machine's cache
                    features = self._compute(first)
                joined.write(features.numpy().tobytes())
            joined.flush()
            self.features = np.memmap(joined, np.float16, "r").reshape(-1, FEATURES)
        del self.resnet

    def _file(self, first: int) -> Path:
        return self.folder / f"{first:09d}.safetensors"

    def _compute(self, first: int) -> Tensor:
        images = self.images(np.arange(first, min(first + _CHUNK, len(self.dataset))))
        features = frozen_features(self.resnet, images, self.device)
        write_tensors(self._file(first), {"features": features})
        return features

    def _values(self, rows: np.ndarray, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(self.features[numbers])


def regions_of(dataset: datagen.Dataset, frozen: ResNet | None, device: torch.device) -> Regions:
    """The features of a frozen ResNet, or without one, pixels."""
    return Features(dataset, frozen, device) if frozen else Pixels(dataset)


@torch.no_grad()
def frozen_features(resnet: ResNet, images: Tensor, device: torch.device) -> Tensor:
    """The images' features as the cache keeps them: half precision, on the CPU."""
    resnet.to(device)
    parts = images.split(256 if device.type == "cuda" else 16)
    return torch.cat([resnet(part.to(device)).half().cpu() for part in parts])


def _pad(values: Tensor, present: Tensor) -> Tensor:
    padded = values.new_zeros(*present.shape, *values.shape[1:])
    padded[present] = values
    return padded


def _cache_folder(name: str) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("LEAVEOUT_CACHE") or caches / "leaveout") / "features" / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        note(
            f"Features are not cached, as {folder} cannot be written ({error.strerror}). Set LEAVEOUT_CACHE."
        )
        folder = Path(tempfile.mkdtemp(prefix="leaveout-features-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
