"""The processes that `torchrun` starts. They share one run, and only the first writes to it."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch.distributed as dist

T = TypeVar("T")


def joined() -> bool:
    """Whether the processes have found each other."""
    return dist.is_available() and dist.is_initialized()


def rank() -> int:
    """This process's number; 0 without `torchrun`."""
    return dist.get_rank() if joined() else 0


def world_size() -> int:
    """The number of processes; 1 without `torchrun`."""
    return dist.get_world_size() if joined() else 1


def gather(value: T) -> list[T]:
    """Every process's value, in the order of their ranks."""
    if world_size() == 1:
        return [value]
    values: list[Any] = [None] * world_size()
    dist.all_gather_object(values, value)
    return values


def on_first(action: Callable[[], object]) -> None:
    """Do something in process 0 while the others wait. If it fails they leave, and only it says why."""
    failed = True
    try:
        if rank() == 0:
            action()
        failed = False
    finally:
        if gather(failed)[0] and rank() != 0:
            raise SystemExit(1)
