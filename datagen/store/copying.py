"""Large batches at the speed of memory: into buffers that are used again, and on several cores.

Together they double the rate of image batches (`python -m benchmarks loading`), and photos decode in them.
"""

import math
import os
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

import numpy as np

T = TypeVar("T")

LARGE_BYTES = 2**20
_KEPT_BYTES = 64 * 2**20  # a larger buffer goes back to the system
_THREADS = min(4, os.cpu_count() or 1)
_spare: deque[np.ndarray] = deque(maxlen=3)


def large_array(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """Like `np.empty`. Fresh memory is slow to map, so that of dead arrays is taken first."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > _KEPT_BYTES:
        return np.empty(shape, dtype)
    memory = None
    with suppress(IndexError):
        memory = _spare.pop()
    if memory is None or len(memory) != size:
        memory = np.empty(size, np.uint8)
    # Every view and tensor keeps `owner` alive, since its own base is not an array.
    owner = np.frombuffer(memory.data, dtype)
    weakref.finalize(owner, _spare.append, memory)
    return owner.reshape(shape)


def on_all_cores(work: Callable[[Sequence[T]], None], items: Sequence[T]) -> None:
    """Share the items between this thread and some others."""
    mine, *theirs = (items[first::_THREADS] for first in range(min(_THREADS, len(items))))
    futures = [_pool(os.getpid()).submit(work, share) for share in theirs]
    try:
        work(mine)
    finally:
        for future in futures:
            future.result()


@lru_cache(maxsize=1)
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(_THREADS)
