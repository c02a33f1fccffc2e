"""A shuffle of any length in constant memory.

numpy's permutation would take 80 MB for ten million rows, as much again as reading them does. And a seed
must give the order that it gave in earlier releases.
"""

from collections.abc import Iterator

import numpy as np

_HELD_AT_ONCE = 2**20


def shuffled_blocks(n: int, block: int, seed: int) -> Iterator[np.ndarray]:
    """A permutation of `range(n)`, `block` numbers at a time."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(n) if n <= _HELD_AT_ONCE else None
    keys = rng.integers(2**63, size=6, dtype=np.uint64)
    for start in range(0, n, block):
        stop = min(n, start + block)
        yield (
            _feistel(np.arange(start, stop, dtype=np.uint64), n, keys) if order is None else order[start:stop]
        )


def _feistel(values: np.ndarray, n: int, keys: np.ndarray) -> np.ndarray:
    """Encrypt numbers below `n`, again and again until they are below `n` too, which is a bijection."""
    bits = ((n - 1).bit_length() + 1) // 2
    half, mask, top = np.uint64(bits), np.uint64(2**bits - 1), np.uint64(64 - bits)
    odd = np.uint64(0x9E3779B97F4A7C15)
    pending = np.arange(len(values))
    while len(pending):
        left, right = values[pending] >> half, values[pending] & mask
        for key in keys:
            mixed = (right + key) * odd
            left, right = right, left ^ (((mixed ^ (mixed >> np.uint64(29))) * odd) >> top)
        values[pending] = (left << half) | right
        pending = pending[values[pending] >= n]
    return values.astype(np.int64)
