"""Object selection: given a description, pick its example from one example of each other description."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaveout.models.selection.examples import pieces
from leaveout.models.selection.truth import Truth

CASES = 3000  # for each part, as in the paper

Scores = Callable[[np.ndarray], np.ndarray]
"""Row numbers to (rows, descriptions): how well each description fits each row, higher being better."""

# For each part, where candidates come from: the first of these parts that has the description.
# Validation never meets a test row, so settings can be chosen on it.
_CANDIDATES = {
    "train": ("train", "test_novel", "test_seen", "val"),
    "val": ("val", "train"),
    "test_seen": ("test_seen", "test_novel", "val", "train"),
    "test_novel": ("test_novel", "test_seen", "val", "train"),
}
_SCORES_AT_MOST = 2**24  # kept for one part


@dataclass(frozen=True)
class _Pool:
    """The rows that cases are drawn from. Those of one part and description lie together."""

    rows: np.ndarray
    start: dict[str, np.ndarray]  # part -> (descriptions,)
    count: dict[str, np.ndarray]


def selection_metrics(
    truth: Truth, parts: Mapping[str, np.ndarray], scores: Scores, seed: int, cases: int = CASES
) -> dict[str, dict[str, Any]]:
    """Each part's accuracy among its own descriptions (the paper's protocol) and among all.

    The cases depend on the seed and the split alone, so that models are compared on the same ones.
    """
    descriptions = len(truth.descriptions)
    pool = _pool(truth, parts, max(1, min(cases, _SCORES_AT_MOST // descriptions**2)), seed)
    table = np.concatenate([scores(rows).T for rows in pieces(pool.rows, descriptions)], axis=1)
    table = np.ascontiguousarray(table)  # (descriptions, rows)
    true = truth.words(pool.rows).T.copy()
    metrics = {}
    for number, part in enumerate(_CANDIDATES):
        own, every = _play(
            part, pool, table, true, truth.needs, cases, np.random.default_rng([seed, 1, number])
        )
        metrics[part] = {
            "accuracy": own.share(own.model),
            "accuracy_all": every.share(every.model),
            "best_word": own.share(own.best_word),
            "best_word_all": every.share(every.best_word),
            "descriptions": int(np.count_nonzero(pool.count[part])),
        }
    return metrics


@dataclass
class _Tally:
    """Wins under one protocol. A tie among k candidates is 1/k of a win, as a fair draw would give."""

    cases: int = 0
    model: float = 0.0
    best_word: float = 0.0

    def add(self, target: np.ndarray, others: np.ndarray, has_word: np.ndarray) -> None:
        """Count one description's cases.

        `target` is (cases,) scores, `others` (candidates, cases) scores, and `has_word` is
        (words, candidates, cases): which of the description's words are true of each candidate.
        """
        distractor = ~has_word.all(axis=0)
        counted = distractor.any(axis=0)
        beaten = (distractor & (others > target)).any(axis=0)
        tied = (distractor & (others == target)).sum(axis=0, dtype=np.int32)
        self.cases += int(counted.sum())
        self.model += float(((counted & ~beaten) / (1 + tied)).sum())
        # Who reads one word perfectly must guess among the candidates that have it.
        alike = (has_word & distractor).sum(axis=1, dtype=np.int32)
        self.best_word += float((counted / (1 + alike)).sum(axis=1).max(initial=0))

    def share(self, wins: float) -> float | None:
        """`wins` as a fraction of the cases, or None if no case had a distractor."""
        return wins / self.cases if self.cases else None


def _play(
    part: str,
    pool: _Pool,
    table: np.ndarray,
    true: np.ndarray,
    needs: np.ndarray,
    cases: int,
    rng: np.random.Generator,
) -> tuple[_Tally, _Tally]:
    """Play a part's cases, spread evenly over its descriptions, by both protocols on the same draws."""
    start, count = np.zeros((2, len(needs)), np.int64)
    for source in reversed(_CANDIDATES[part]):
        there = pool.count[source] > 0
        start[there], count[there] = pool.start[source][there], pool.count[source][there]
    candidates = np.flatnonzero(count)
    start, count, in_part = start[candidates], count[candidates], pool.count[part][candidates] > 0

    own, every = _Tally(), _Tally()
    queries = rng.permutation(np.flatnonzero(in_part))
    for turn, query in enumerate(queries[:cases]):
        times = cases // len(queries) + (turn < cases % len(queries))
        drawn = (start + (rng.random((times, len(candidates))) * count).astype(np.int64)).T.copy()
        scores = table[candidates[query]].take(drawn)
        has_word = true[needs[candidates[query]]].take(drawn, axis=1)
        every.add(scores[query], scores, has_word)
        own.add(scores[query], scores[in_part], has_word.compress(in_part, axis=1))
    return own, every


def _pool(truth: Truth, parts: Mapping[str, np.ndarray], each: int, seed: int) -> _Pool:
    """At most `each` random rows of every part and description, which bounds the table of scores."""
    chosen, start, count, taken = [], {}, {}, 0
    for number, part in enumerate(_CANDIDATES):
        rng, rows = np.random.default_rng([seed, 0, number]), parts[part]
        codes = truth.codes[rows]
        sizes = np.bincount(codes, minlength=len(truth.descriptions))
        for places in np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1]):
            chosen.append(
                rows[np.sort(rng.choice(places, each, replace=False)) if len(places) > each else places]
            )
        count[part] = np.minimum(sizes, each)
        start[part] = taken + np.cumsum(count[part]) - count[part]
        taken += int(count[part].sum())
    return _Pool(np.concatenate(chosen), start, count)
