"""Making units on a Ray cluster. Workers write shards themselves, so the folder must be shared storage."""

import logging
import os
import pickle
import signal
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from datagen.errors import LeaveoutError, require
from datagen.source import Unit
from datagen.store.writer import WrittenUnit
from datagen.workers import Job, unpack

RETRIES = 3  # of a unit whose worker or node died
_IN_FLIGHT = 4096


def make_on_ray(job: Job, units: Sequence[Unit], address: str) -> Generator[WrittenUnit, None, None]:
    """One task a unit, on the cluster at `address`, or on a new one of this machine for "local"."""
    ray = require("ray", "ray")
    with _connected(ray, address):
        task = ray.remote(max_retries=RETRIES)(_make)
        packed = ray.put(pickle.dumps(job))
        waiting, running = list(reversed(units)), {}
        try:
            while waiting or running:
                while waiting and len(running) < _IN_FLIGHT:
                    unit = waiting.pop()
                    running[task.remote(packed, Path.cwd(), unit)] = unit
                (ready,), _ = ray.wait(list(running))
                unit = running.pop(ready)
                yield ray.get(ready)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, LeaveoutError | OSError):
                raise cause from None
            reason = str(cause or error).strip().splitlines()[0]
            raise LeaveoutError(
                f"the Ray cluster could not make the unit {unit.name}: {reason}\nCheck that every node is up "
                "and has the same leaveout, then run the command again; finished work is kept."
            ) from error
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


@contextmanager
def _connected(ray: ModuleType, address: str) -> Iterator[None]:
    if ray.is_initialized():  # the caller's own connection, which stays open
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address not in ("local", "auto"):
        _check_reachable(address)
    # By default Ray puts the working folder first on the workers' path, where it could hide our packages.
    config = ray.job_config.JobConfig(_client_job=True)
    local = {"include_dashboard": False} if address == "local" else {}
    terminate = signal.getsignal(signal.SIGTERM)
    try:
        with redirect_stdout(sys.stderr):
            ray.init(address, job_config=config, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise _unreachable(address, error) from error
    try:
        yield
    finally:
        ray.shutdown()
        signal.signal(signal.SIGTERM, terminate)


def _check_reachable(address: str) -> None:
    """Ray itself tries a wrong address for many minutes."""
    import socket

    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        if not host:
            raise ValueError("it is not HOST:PORT")
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, ValueError, OverflowError) as error:
        raise _unreachable(address, error) from error


def _unreachable(address: str, error: Exception) -> LeaveoutError:
    return LeaveoutError(
        f'no Ray cluster answers at "{address}": {str(error).splitlines()[0]}\n'
        "Give the HOST:PORT that `ray start --head` printed, or use --ray local."
    )


def _make(packed: bytes, working_folder: Path, unit: Unit) -> WrittenUnit:
    job = unpack(packed)
    if not job.scratch.is_dir():
        raise LeaveoutError(
            f"a Ray worker cannot see {job.scratch.parent}.\n"
            "Put --out and the inputs on storage that every node mounts at the same path."
        )
    if working_folder.is_dir():
        os.chdir(working_folder)  # inputs may be relative paths
    return job.make(unit)
