"""A run: the folder that holds a trained model, how it was made, and what it scored."""

from __future__ import annotations

import csv
import dataclasses
import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

import datagen
from datagen.errors import LeaveoutError, check_range
from datagen.store.files import sha256_file, write_atomic, write_lock
from datagen.terminal import note
from models.checkpoint import CHECKPOINTS
from models.config import load_config
from models.device import on_first, rank, world_size
from models.tensorfile import FORMAT, DamagedError, check_format, read_tensors, write_tensors

C = TypeVar("C")

_RECORD, _LOCK, _REPLACED = "run.json", ".lock", "replaced"
_STANDARD = ("split.h5", "weights.safetensors", "loss.csv", "metrics.json", *CHECKPOINTS)


class Run:
    """A run's folder. `Run(path)` reads one and `Run.start` writes one; only process 0 writes."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        file = self.path / _RECORD
        if not file.is_file():
            raise LeaveoutError(
                f"{path} is not a run: it has no {_RECORD}.\nGive a folder of `models train`."
            )
        try:
            self.record: dict[str, Any] = json.loads(file.read_bytes())
            check_format(file, self.record["format"])
            self.model: str = self.record["model"]
            self.seed = int(self.record["seed"])
            self.config = dict(self.record["config"])
            self.provenance: str = self.record["dataset"]["provenance"]
            self._identity = _identity(self.record)
            self._files = dict(self.record["files"])  # name -> SHA-256, once the run is finished
            if any(Path(name).name != name or name in ("", "..") for name in self._files):
                raise ValueError("a file outside the folder")
        except (ValueError, KeyError, TypeError) as error:
            raise LeaveoutError(f"{file} is damaged.\nRestore it, or train into another folder.") from error
        self._written = set(self._files)

    @classmethod
    @contextmanager
    def start(
        cls,
        out: str | Path,
        *,
        model: str,
        config: Any,
        seed: int,
        dataset: datagen.Dataset,
        split: datagen.Split,
        overwrite: bool = False,
        inputs: Mapping[str, str] | None = None,
    ) -> Iterator[Run]:
        """Hold `out` for training, new or resumed, and seed torch. Do nothing more if it is `finished`.

        `inputs` holds fingerprints of whatever else decides the result, such as an encoder's weights.
        """
        check_range("--seed", seed, 0, 2**32 - 1)
        out, provenance = Path(out), dataset.manifest.provenance
        record = {
            "format": FORMAT,
            "model": model,
            "seed": seed,
            "config": dataclasses.asdict(config),
            "processes": world_size(),
            "inputs": dict(inputs or {}),
            "dataset": {
                "path": os.path.relpath(Path(dataset.path).resolve(), out.resolve()),
                "fingerprint": dataset.fingerprint,
                "source": dataset.manifest.source,
                "provenance": provenance.kind,
                "note": provenance.note,
            },
            "split": {"name": split.name, "fingerprint": split.fingerprint},
            "code": _code_fingerprint(),
            "files": {},
        }
        with ExitStack() as held:
            on_first(lambda: _claim(out, json.loads(json.dumps(record)), split, overwrite, held))
            run = cls(out)
            on_first(lambda: None)  # all have read the record before process 0 may change it
            torch.manual_seed(seed)
            yield run

    @property
    def finished(self) -> bool:
        """Whether training and scoring are done."""
        return bool(self._files)

    @property
    def metrics(self) -> dict[str, Any]:
        """The scores that training ended with."""
        if not self.finished:
            raise self._unfinished()
        return self.load_json("metrics")

    def settings(self, kind: type[C]) -> C:
        """The config, as the dataclass that it was."""
        return load_config(kind, self.config)

    def dataset(self, path: str | Path | None = None) -> datagen.Dataset:
        """The data set that the run was trained on; `path` says where, if it has moved."""
        place = Path(path or os.path.normpath(self.path.resolve() / self.record["dataset"]["path"]))
        if not place.is_dir():
            raise LeaveoutError(
                f"the data set of {self.path} is not at {place}.\nMove it back, or generate it there again."
            )
        dataset = datagen.Dataset(place)
        if dataset.fingerprint != self.record["dataset"]["fingerprint"]:
            raise LeaveoutError(
                f"{self.path} does not fit {place}: it was trained on other rows.\n"
                "Restore that data set, or train again with --overwrite."
            )
        return dataset

    def split(self, dataset: datagen.Dataset) -> datagen.Split:
        """The run's own copy of its split."""
        return datagen.Split.load(self._checked("split.h5"), dataset)

    def has(self, name: str) -> bool:
        """Whether the tensors `name` are stored, and sound."""
        try:
            read_tensors(self.path / f"{name}.safetensors")
        except DamagedError:
            return False
        self._written.add(f"{name}.safetensors")
        return True

    def save_tensors(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        """Store `<name>.safetensors`."""
        self._written.add(f"{name}.safetensors")
        on_first(lambda: write_tensors(self.path / f"{name}.safetensors", tensors))

    def load_tensors(self, name: str) -> dict[str, Tensor]:
        """Read `<name>.safetensors` to the CPU."""
        return read_tensors(self._existing(f"{name}.safetensors"))[0]

    def load_weights(self, net: nn.Module) -> None:
        """Put the trained weights into `net`, and set it to evaluation mode."""
        try:
            net.load_state_dict(self.load_tensors("weights"))
        except RuntimeError as error:
            raise LeaveoutError(
                f"the weights in {self.path} do not fit its config.\n"
                f"Undo any edit of {_RECORD}, or train again with --overwrite."
            ) from error
        net.eval()

    def save_json(self, name: str, value: Any) -> None:
        """Store `<name>.json`."""
        self._written.add(f"{name}.json")
        on_first(lambda: _write_json(self.path / f"{name}.json", value))

    def load_json(self, name: str) -> Any:
        """Read `<name>.json`."""
        return json.loads(self._checked(f"{name}.json").read_bytes())

    def save_curve(self, points: Sequence[Mapping[str, float]]) -> None:
        """Store `loss.csv`, one line an epoch."""
        text = io.StringIO()
        names = dict.fromkeys(["epoch", "step", "loss", *(name for point in points for name in point)])
        writer = csv.DictWriter(text, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(points)
        if rank() == 0:
            write_atomic(self.path / "loss.csv", text.getvalue().encode())

    def labelled(self, result: Mapping[str, Any]) -> dict[str, Any]:
        """A result with the format, the model and the kind of data that it stands on."""
        return {"format": FORMAT, "model": self.model, "provenance": self.provenance, **result}

    def finish(self, metrics: Mapping[str, Any]) -> None:
        """Store `metrics.json`, mark the run as finished and drop its checkpoints."""
        self.save_json("metrics", self.labelled(metrics))
        names = sorted({*self._written, *_STANDARD} - {*CHECKPOINTS})
        self._files = {name: sha256_file(self.path / name) for name in names if (self.path / name).exists()}
        self.record["files"] = self._files
        on_first(self._seal)

    def _seal(self) -> None:
        _write_json(self.path / _RECORD, self.record)
        for name in CHECKPOINTS:
            (self.path / name).unlink(missing_ok=True)
        if (self.path / _REPLACED / _RECORD).exists():
            shutil.rmtree(self.path / _REPLACED)

    def _existing(self, name: str) -> Path:
        if not self.finished and not (self.path / name).exists():
            raise self._unfinished()
        return self.path / name

    def _sound(self, name: str) -> bool:
        return (self.path / name).is_file() and sha256_file(self.path / name) == self._files[name]

    def _checked(self, name: str) -> Path:
        file = self._existing(name)
        if not (self._sound(name) if name in self._files else file.is_file()):
            raise DamagedError(file)
        return file

    def _unfinished(self) -> LeaveoutError:
        return LeaveoutError(
            f"{self.path} has not finished training.\nRun the same `models train` to resume."
        )


def _claim(out: Path, record: dict[str, Any], split: datagen.Split, overwrite: bool, held: ExitStack) -> None:
    """Lock the folder, and leave in it a run with this record's settings."""
    if out.is_file() or (any(out.glob("[!.]*")) and not (out / _RECORD).exists()):
        raise LeaveoutError(f"{out} holds something that is not a run.\nGive a new or empty folder as --out.")
    out.mkdir(parents=True, exist_ok=True)
    held.enter_context(write_lock(out / _LOCK, out))
    for half_written in out.glob(".*.tmp"):
        half_written.unlink()

    if (out / _RECORD).exists():
        old, new = Run(out), _identity(record)
        changes = [
            f"{k} {old._identity.get(k)}, not {v}" for k, v in new.items() if old._identity.get(k) != v
        ]
        if changes and not overwrite:
            raise LeaveoutError(
                f"{out} holds a run with {'; '.join(changes[:3])}.\nGive another --out, or add --overwrite."
            )
        if changes or (overwrite and old.record.get("code") != record["code"]):
            _set_aside(old)
        elif damaged := [name for name in old._files if not old._sound(name)]:
            note(f"Repairing {out}: damaged or missing: {', '.join(damaged)}.")
            if "loss.csv" in damaged:  # only training again gives the curve back
                (out / "weights.safetensors").unlink(missing_ok=True)
        elif old.finished:
            note(f"{out} is trained already.")
            if old.record["dataset"] != record["dataset"]:  # the data set has moved
                _write_json(out / _RECORD, old.record | {"dataset": record["dataset"]})
            return
    _write_json(out / _RECORD, record)
    split.save(out / "split.h5")


def _set_aside(old: Run) -> None:
    """Clear the folder. A finished run stays in `replaced/` until the new one is finished."""
    if old.finished and all(map(old._sound, old._files)):
        (old.path / _REPLACED).mkdir(exist_ok=True)
        for name in (_RECORD, *old._files):
            shutil.copyfile(old.path / name, old.path / _REPLACED / name)
    for name in {*_STANDARD, *old._files}:
        (old.path / name).unlink(missing_ok=True)


def _identity(record: Mapping[str, Any]) -> dict[str, Any]:
    """All that decides a run's result."""
    return {
        "model": record["model"],
        "seed": record["seed"],
        "data set": record["dataset"]["fingerprint"][:12],
        "split": record["split"]["fingerprint"][:12],
        "processes": record["processes"],
        **record["config"],
        **record["inputs"],
    }


@cache
def _code_fingerprint() -> str:
    """With this, `--overwrite` both resumes after a kill and trains again after a change to the models."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _write_json(file: Path, value: Any) -> None:
    write_atomic(file, (json.dumps(value, indent=2) + "\n").encode())
