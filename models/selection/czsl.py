"""The protocol of compositional zero-shot learning: name each test row's description.

A bias added to the novel descriptions' scores trades seen rows for novel ones. A row changes sides only
where the bias passes its margin, so sorting the margins gives the whole curve exactly.
"""

from collections.abc import Collection

import numpy as np

from leaveout.datagen.support import progress
from leaveout.models.selection.cases import Scores
from leaveout.models.selection.examples import pieces
from leaveout.models.selection.truth import Truth


def czsl_metrics(
    truth: Truth, rows: np.ndarray, held_out: Collection[str], scores: Scores
) -> dict[str, float | None]:
    """Best seen and novel accuracy, the best harmonic mean of the two, and the area under their curve."""
    novel = np.isin(truth.descriptions, list(held_out))
    row_is_novel = novel[truth.codes[rows]]
    if row_is_novel.all() or not row_is_novel.any():
        return dict.fromkeys(["best_seen", "best_novel", "harmonic_mean", "auc"])
    margins, credits = [], []
    with progress(len(rows), "scoring") as advance:
        for piece in pieces(rows, len(novel)):
            margin, credit = _judge(truth, piece, novel, scores(piece))
            margins.append(margin)
            credits.append(credit)
            advance(len(piece))
    seen, unseen = accuracy_curve(np.concatenate(margins), np.concatenate(credits), row_is_novel)
    return {
        "best_seen": float(seen[0]) if (~novel).sum() > 1 else None,
        "best_novel": float(unseen[-1]) if novel.sum() > 1 else None,
        "harmonic_mean": float((2 * seen * unseen / np.maximum(seen + unseen, 1e-300)).max()),
        "auc": float(unseen[0] * seen[0] + np.diff(unseen) @ (seen[1:] + seen[:-1]) / 2),
    }


def accuracy_curve(
    margin: np.ndarray, credit: np.ndarray, is_novel: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Seen and novel accuracy as the bias rises: below all margins, then just past each distinct one."""
    biases = np.concatenate([[-np.inf], np.unique(margin[np.isfinite(margin)])]).astype(margin.dtype)

    def passed(side: np.ndarray) -> tuple[np.ndarray, float]:
        order = np.argsort(margin[side])
        running = np.concatenate([[0], np.cumsum(credit[side][order], dtype=np.float64)]) / len(order)
        return running[np.searchsorted(margin[side][order], biases, side="right")], running[-1]

    lost, best_seen = passed(~is_novel)
    return best_seen - lost, passed(is_novel)[0]


def _judge(
    truth: Truth, rows: np.ndarray, novel: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's margin of seen over novel, and its credit among the descriptions of its own side."""
    codes, each = truth.codes[rows], np.arange(len(rows))
    own = scores[each, codes]
    scores = np.where(truth.fits(rows), -np.inf, scores)  # another true description is no rival
    scores[each, codes] = own
    margin = scores[:, ~novel].max(axis=1) - scores[:, novel].max(axis=1)
    same_side = novel == novel[codes][:, None]
    beaten = (same_side & (scores > own[:, None])).any(axis=1)
    tied = (same_side & (scores == own[:, None])).sum(axis=1)
    return margin, (~beaten / tied).astype(np.float32)
