"""Every selection figure for one score function, be it a run's or a user's own."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leaveout import datagen
from leaveout.datagen.support import (
    PARTS,
    TEST_NOVEL,
    TEST_SEEN,
    LeaveoutError,
    check_range,
    chunks,
    part_counts,
)
from leaveout.models.selection.cases import CASES, Scores, selection_metrics
from leaveout.models.selection.czsl import czsl_metrics
from leaveout.models.selection.truth import Truth

_MOST_TEST_ROWS = 400_000  # beyond this the seen/novel curve is that of a random sample


def score(
    function: Callable[[np.ndarray, list[str]], Any],
    dataset: datagen.Dataset | str | Path,
    *,
    split: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Evaluate your own model, on the same cases as a run with this seed.

    `function(rows, descriptions)` gets row numbers and all of the data set's compositions. It returns an
    array or tensor of shape (rows, descriptions), higher where the description fits the row better.
    """
    check_range("seed", seed, 0, 2**32 - 1)
    if not isinstance(dataset, datagen.Dataset):
        dataset = datagen.Dataset(dataset)
    truth = Truth.of(dataset)

    def scores(rows: np.ndarray) -> np.ndarray:
        values = function(rows.copy(), list(truth.descriptions))
        if isinstance(values, torch.Tensor):
            values = values.detach().to("cpu", torch.float64)
        values, wanted = np.asarray(values), (len(rows), len(truth.descriptions))
        if values.shape != wanted or values.dtype.kind not in "biuf":
            raise LeaveoutError(
                f"the score function returned {values.dtype} of shape {values.shape}.\n"
                f"Return numbers of shape {wanted}: one for each row and description."
            )
        return values.astype(np.float64)

    figures = all_metrics(truth, dataset.split(split), scores, seed)
    return {"provenance": dataset.manifest.provenance.kind, **figures}


def all_metrics(truth: Truth, split: datagen.Split, scores: Scores, seed: int) -> dict[str, Any]:
    """Selection on each part, and the sweep between seen and novel descriptions on the test rows."""

    def finite(rows: np.ndarray) -> np.ndarray:
        values = scores(rows)
        if not np.isfinite(values).all():
            row, description = np.argwhere(~np.isfinite(values))[0]
            raise LeaveoutError(
                f'the score of row {rows[row]} for "{truth.descriptions[description]}" is '
                f"{values[row, description]}.\nScores must be finite: check that row's features."
            )
        return values

    rng, sizes = np.random.default_rng(seed), part_counts(split.labels, truth.codes, len(truth.descriptions))

    def sample(share: np.ndarray) -> np.ndarray:
        """Keep each row with its part's and description's share, so that memory does not grow with rows."""
        kept = []
        for span in chunks(len(split.labels)):
            shares = share[split.labels[span], truth.codes[span]]
            kept.append(span.start + np.flatnonzero(rng.random(len(shares)) < shares))
        return np.concatenate(kept)

    rows = sample(2 * CASES / sizes.clip(min=1))
    parts = {part: rows[split.labels[rows] == label] for label, part in enumerate(PARTS)}
    metrics = selection_metrics(truth, parts, finite, seed)
    for label, part in enumerate(PARTS):
        metrics[part]["rows"] = int(sizes[label].sum())

    share, tests = np.zeros(sizes.shape), [TEST_SEEN, TEST_NOVEL]
    share[tests] = _MOST_TEST_ROWS / max(1, sizes[tests].sum())
    return metrics | {"czsl": czsl_metrics(truth, sample(share), split.held_out, finite)}
