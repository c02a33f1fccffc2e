"""Where a run's features come from: the `vector` column, an image encoder, or the user's own array."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError
from leaveout.models.runs.run import Run
from leaveout.models.selection.examples import Features

ENCODER = "encoder"  # a run's sub-folder


class Source:
    """The input that a user asked for, checked before a run is started."""

    def __init__(
        self,
        model: str,
        dataset: datagen.Dataset,
        encoder: str | Path | None,
        features: np.ndarray | str | Path | None,
    ) -> None:
        if encoder is not None and features is not None:
            raise LeaveoutError("--encoder and --features both say where features come from.\nGive only one.")
        self.own = None if features is None else read_features(features, len(dataset))
        if encoder is None and features is None and "vector" not in dataset.columns:
            if "image" not in dataset.columns:
                raise LeaveoutError(
                    f"{dataset.path} has no `vector` or `image` column for {model} to learn from.\n"
                    "Give your own features with --features, or train a masked-word model on it."
                )
            encoder = "joint" if model == "ide-joint" else "paper"
        self.encoder = encoder
        self.fingerprints: dict[str, str] = {}  # these decide the result, so they are part of the run
        if self.own is not None:
            self.fingerprints["features"] = hashlib.sha256(self.own.data).hexdigest()[:12]
        if encoder is not None:
            from leaveout.models.encoders.cache import check_images

            check_images(dataset)
            self.fingerprints[ENCODER] = _encoder_fingerprint(encoder)

    def store(
        self, run: Run, dataset: datagen.Dataset, split: datagen.Split, device: torch.device
    ) -> list[str]:
        """Put into the run what it needs to find its features again, and return their names."""
        if self.own is not None:
            run.save_tensors("features", {"features": torch.from_numpy(self.own)})
            return [f"feature {index}" for index in range(self.own.shape[1])]
        if self.encoder is not None:
            from leaveout.models.encoders import obtain_encoder

            folder = run.path / ENCODER
            return list(
                obtain_encoder(self.encoder, dataset, split, folder, seed=run.seed, device=device).dimensions
            )
        (width,) = dataset.columns["vector"].shape
        return list(dataset.manifest.dimensions) or [f"feature {index}" for index in range(width)]


class Inputs:
    """The features of a run's rows, and of new candidates."""

    def __init__(self, run: Run, dimensions: Sequence[str], device: torch.device) -> None:
        self.run, self.dimensions, self.encoder = run, dimensions, None
        if ENCODER in run.record["inputs"]:
            from leaveout.models.encoders import load_encoder

            self.encoder = load_encoder(run.path / ENCODER, device)

    def of_rows(self, dataset: datagen.Dataset) -> Features:
        """Vectors are read as they are needed; images are encoded once."""
        if self.encoder is not None:
            return self.encoder.encode_rows(dataset, np.arange(len(dataset))).__getitem__
        if "features" in self.run.record["inputs"]:
            return self.run.load_tensors("features")["features"].numpy().__getitem__
        return lambda rows: dataset.read(rows, ["vector"])["vector"]

    def of_candidates(self, candidates: Sequence[Any]) -> np.ndarray:
        """(candidates, dimensions), from images or from vectors, whichever the run was trained on."""
        if self.encoder is not None:
            return self.encoder.encode(as_images(candidates))
        return np.stack([self._vector(candidate) for candidate in candidates])

    def _vector(self, candidate: Any) -> np.ndarray:
        try:
            values = candidate.strip("[]() ").split(",") if isinstance(candidate, str) else candidate
            vector = np.asarray(values, np.float64)
            if vector.shape == (len(self.dimensions),) and np.isfinite(vector).all():
                return vector
        except (TypeError, ValueError):
            pass
        names = ", ".join(self.dimensions[:12]) + (", .." if len(self.dimensions) > 12 else "")
        raise LeaveoutError(
            f'{self.run.path} was trained on vectors, and "{candidate}" is not one of their kind.\n'
            f"Give {len(self.dimensions)} numbers with commas between them: {names}."
        )


def has_sound_encoder(run: Run) -> bool:
    """Whether the run's encoder opens, if it has one. The run's own checksums do not cover that folder."""
    try:
        Inputs(run, (), torch.device("cpu"))
    except LeaveoutError:
        return False
    return True


def as_images(candidates: Sequence[Any]) -> Iterator[np.ndarray]:
    """RGB arrays, from files, arrays or Pillow images."""
    from leaveout.datagen.support import load_image

    for candidate in candidates:
        image = load_image(candidate) if isinstance(candidate, str | Path | bytes) else np.asarray(candidate)
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise LeaveoutError(
                f"a candidate is {image.dtype} of shape {image.shape}, which is not an RGB image.\n"
                "Give image files, or uint8 arrays of shape (height, width, 3)."
            )
        yield image


def read_features(features: np.ndarray | str | Path, rows: int) -> np.ndarray:
    """A user's (rows, dimensions) array, or the .npy file of one, as float32."""
    name = str(features) if isinstance(features, str | Path) else "the array of features"
    if isinstance(features, str | Path):
        try:
            with Path(features).open("rb") as file:
                features = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError, MemoryError) as error:
            raise LeaveoutError(
                f"{name} is not a whole .npy file of numbers.\n"
                "Write it with numpy.save, or bring in a spreadsheet with `datagen table`."
            ) from error
    array = (
        features.detach().float().cpu().numpy()
        if isinstance(features, torch.Tensor)
        else np.asarray(features)
    )
    if array.dtype.kind not in "biuf" or array.ndim != 2 or len(array) != rows or not array.shape[1]:
        raise LeaveoutError(
            f"{name} is {array.dtype} of shape {array.shape}.\n"
            f"Give numbers of shape ({rows}, dimensions): one row for each row of the data set, in its order."
        )
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(array).all(axis=1))):
        raise LeaveoutError(
            f"{name} has NaN or infinite values in {len(bad):,} of its rows, first in row {bad[0]}.\n"
            "Replace them with numbers."
        )
    return array


def _encoder_fingerprint(encoder: str | Path) -> str:
    if encoder in ("paper", "joint"):
        return str(encoder)
    from leaveout.models.encoders import load_encoder

    load_encoder(encoder, "cpu")  # refuses what is not an encoder
    return hashlib.sha256(repr(sorted(Run(encoder).record["files"].items())).encode()).hexdigest()[:12]
