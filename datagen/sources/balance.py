"""Rows that are spread evenly over a simulator's descriptions, however common each is in the simulator."""

from collections.abc import Iterable, Sequence

import numpy as np

from leaveout.datagen.source import Unit

MAX_ROWS = 100_000_000
_UNIT_ROWS = 100_000


def in_turn(descriptions: Iterable[str], first: Sequence[str], rng: np.random.Generator) -> list[str]:
    """The order in which descriptions get rows. Those in `first` lead, so that few rows still hold them."""
    shuffled = rng.permutation(sorted(descriptions)).tolist()
    return sorted(shuffled, key=lambda description: description not in first)


def row_units(n: int, pool: object, fingerprint: str = "") -> list[Unit]:
    """Cut `n` rows into units, whose spec is their range of row numbers and the `pool` to draw from."""
    spans = [range(start, min(start + _UNIT_ROWS, n)) for start in range(0, n, _UNIT_ROWS)]
    return [Unit(f"part_{i:05d}", (span, pool), fingerprint, len(span)) for i, span in enumerate(spans)]


def draw(rows: range, weights: Sequence[Sequence[float]], rng: np.random.Generator) -> np.ndarray:
    """Give each row a description in turn, and one of its examples by `weights[description][example]`.

    Returns shuffled indices into all the examples laid end to end.
    """
    counts = np.bincount(np.arange(rows.start, rows.stop) % len(weights), minlength=len(weights))
    picks, offset = [], 0
    for count, each in zip(counts, weights, strict=True):
        picks.append(offset + rng.choice(len(each), count, p=np.divide(each, sum(each))))
        offset += len(each)
    return rng.permutation(np.concatenate(picks))
