"""The Analogical Memory Module (section 2.2): finds each query's references in a pool of training rows."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from leaveout.models.masked.samples import Samples
from leaveout.models.masked.vocabulary import PAD


def draw_pool(training_rows: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of one pool. All queries of a batch share it, so that a reference is encoded once."""
    return rng.choice(training_rows, min(size, len(training_rows)), replace=False)


def relevance(queries: Samples, pool: Samples) -> Tensor:
    """Eq. 1 for every query and every row of the pool, from what the query shows: (queries, pool)."""
    size = int(max(queries.words.max(), pool.words.max())) + 1
    ours, theirs = _word_sets(queries, size), _word_sets(pool, size)
    in_pool = theirs.any(0)
    shared = ours[:, in_pool] @ theirs[:, in_pool].T
    jaccard = shared / (ours.sum(1, keepdim=True) + theirs.sum(1) - shared).clamp(min=1)
    # The mean cosine of all pairs of regions is the dot product of the means of their unit vectors.
    cosine = _mean_direction(queries) @ _mean_direction(pool).T
    return (jaccard + (1 + cosine) / 2) / 2


@torch.no_grad()
def retrieve(queries: Samples, pool: Samples, count: int, by_relevance: bool = True) -> tuple[Tensor, Tensor]:
    """Each query's best `count` places in the pool, and their scores, best first.

    A row of the query's own action scores -inf, and must be ignored where the pool has too few others.
    """
    with torch.autocast(queries.words.device.type, enabled=False):
        scores = relevance(queries, pool) if by_relevance else _arbitrary(queries, pool)
    scores = scores.masked_fill(queries.actions[:, None] == pool.actions, -torch.inf)
    scores, places = scores.sort(dim=1, descending=True, stable=True)
    return places[:, :count], scores[:, :count]


def _word_sets(samples: Samples, size: int) -> Tensor:
    visible = samples.words.masked_fill(samples.masked_words, PAD)
    sets = torch.zeros(len(samples), size, device=visible.device).scatter_(1, visible, 1.0)
    sets[:, PAD] = 0
    return sets


def _mean_direction(samples: Samples) -> Tensor:
    visible = samples.present & ~samples.masked_regions
    units = normalize(samples.regions.float(), dim=2)
    return (visible[:, None].float() @ units)[:, 0] / visible.sum(1, keepdim=True).clamp(min=1)


def _arbitrary(queries: Samples, pool: Samples) -> Tensor:
    """Scores that are as good as random, yet the same for a query in whatever batch it stands."""
    prime = 2**31 - 1
    mixed = (queries.actions[:, None] * 48271 + pool.actions * 69621 + 1) % prime
    for _ in range(3):
        mixed = (mixed * mixed + 12345) % prime
    return mixed / prime
