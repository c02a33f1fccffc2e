"""`run.json`, and the rules for taking a folder for training: new, resumed, repaired or replaced."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, get_args

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError, check_format, note, sha256_file, write_atomic, write_lock
from leaveout.models import catalogue
from leaveout.models.runs.tensorfile import FORMAT
from leaveout.models.training.checkpoint import CHECKPOINTS
from leaveout.models.training.devices import world_size

Record = dict[str, Any]

RECORD = "run.json"
STANDARD_FILES = ("split.h5", "weights.safetensors", "loss.csv", "metrics.json")
_LOCK, _REPLACED = ".lock", "replaced"


def new_record(
    out: Path,
    model: str,
    config: Any,
    seed: int,
    dataset: datagen.Dataset,
    split: datagen.Split,
    inputs: Mapping[str, str],
) -> Record:
    """The record of a run that has not begun, as it reads back from JSON."""
    record = {
        "format": FORMAT,
        "model": model,
        "task": catalogue.task_for(model, dataset.columns),
        "seed": seed,
        "config": dataclasses.asdict(config),
        "processes": world_size(),
        "inputs": dict(inputs),
        "dataset": {
            "path": os.path.relpath(dataset.path.resolve(), out.resolve()),
            "fingerprint": dataset.fingerprint,
            "source": dataset.manifest.source,
            "provenance": dataset.manifest.provenance.kind,
            "note": dataset.manifest.provenance.note,
        },
        "split": {"name": split.name, "fingerprint": split.fingerprint},
        "code": _code_fingerprint(),
        "files": {},  # name -> SHA-256, once the run is finished
    }
    return dict(json.loads(json.dumps(record)))


def read_record(folder: Path) -> Record:
    """A run's record, checked."""
    file = folder / RECORD
    if not file.is_file():
        raise LeaveoutError(f"{folder} is not a run: it has no {RECORD}.\nGive a folder of `models train`.")
    try:
        record: Record = json.loads(file.read_bytes())
        check_format(record["format"], file, FORMAT)
        _identity(record)
        texts = record["model"], record["dataset"]["path"], record["dataset"]["provenance"]
        inside = all(
            Path(name).name == name and name not in ("", "..") for name, _ in record["files"].items()
        )
        known_task = record.get("task") in (None, *get_args(catalogue.Task))
        if (
            inside
            and known_task
            and isinstance(record["seed"], int)
            and all(isinstance(text, str) for text in texts)
        ):
            return record
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise LeaveoutError(f"{file} is damaged.\nRestore it, or train into another folder.")


def is_sound(folder: Path, record: Record, name: str) -> bool:
    """Whether a file is there and, in a finished run, is as it was written."""
    file = folder / name
    return file.is_file() and (name not in record["files"] or sha256_file(file) == record["files"][name])


def claim(out: Path, record: Record, split: datagen.Split, overwrite: bool, held: ExitStack) -> None:
    """Lock the folder for as long as `held` lasts, and leave in it a run with this record's settings."""
    if out.is_file() or (any(out.glob("[!.]*")) and not (out / RECORD).exists()):
        raise LeaveoutError(f"{out} holds something that is not a run.\nGive a new or empty folder as --out.")
    out.mkdir(parents=True, exist_ok=True)
    held.enter_context(write_lock(out / _LOCK, out))
    for half_written in out.glob(".*.????????.tmp"):
        half_written.unlink()

    if (out / RECORD).exists():
        old = read_record(out)
        before, now = _identity(old), _identity(record)
        changes = [f"{key} {before.get(key)}, not {now[key]}" for key in now if before.get(key) != now[key]]
        if changes and not overwrite:
            raise LeaveoutError(
                f"{out} holds a run with {'; '.join(changes[:3])}.\nGive another --out, or add --overwrite."
            )
        damaged = [name for name in old["files"] if not is_sound(out, old, name)]
        if changes or (overwrite and old.get("code") != record["code"]):
            _clear(out, old, keep=bool(old["files"]) and not damaged)
        elif damaged:
            note(f"Repairing {out}: damaged or missing: {', '.join(damaged)}.")
            if "loss.csv" in damaged:  # only training again gives the curve back
                (out / "weights.safetensors").unlink(missing_ok=True)
        elif old["files"]:
            note(f"{out} is trained already.")
            seal(out, old | {"dataset": record["dataset"]})  # the data set may have moved
            return
    write_json(out / RECORD, record)
    split.save(out / "split.h5")


def seal(out: Path, record: Record) -> None:
    """Write a finished run's record, and then drop what only an unfinished one needs."""
    write_json(out / RECORD, record)
    for name in CHECKPOINTS:
        (out / name).unlink(missing_ok=True)
    if (out / _REPLACED / RECORD).exists():
        shutil.rmtree(out / _REPLACED)


def write_json(file: Path, value: Any) -> None:
    """Write the file whole or not at all."""
    write_atomic(file, (json.dumps(value, indent=2) + "\n").encode())


def _clear(out: Path, old: Record, keep: bool) -> None:
    """Remove a run's own files. With `keep` they stay in `replaced/` until the new run is finished."""
    if keep:
        (out / _REPLACED).mkdir(exist_ok=True)
        for name in (RECORD, *old["files"]):
            shutil.copyfile(out / name, out / _REPLACED / name)
    for name in {*STANDARD_FILES, *CHECKPOINTS, *old["files"]}:
        (out / name).unlink(missing_ok=True)


def _identity(record: Record) -> dict[str, Any]:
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
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
