"""How well latents line up with the true factors: MIG (Chen et al.) and DCI (Eastwood and Williams)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import entropy

from leaveout import datagen

LATENT_BINS = 20  # of equal width
FACTOR_BINS = 10  # of equal count, for a factor with more distinct numbers than that
TREES = 30


def true_factors(dataset: datagen.Dataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The factors that the source recorded; else each place in the descriptions, if all are equally long."""
    if dataset.manifest.factors:
        columns = dataset.read(rows, list(dataset.manifest.factors))
        return {name: np.asarray(values) for name, values in columns.items() if np.ndim(values) == 1}
    words = [composition.split() for composition in dataset.read(rows, ["composition"])["composition"]]
    if len(set(map(len, words))) != 1:
        return {}
    return {f"word {place + 1}": column for place, column in enumerate(np.array(words).T)}


def disentanglement(latents: np.ndarray, factors: Mapping[str, np.ndarray], seed: int = 0) -> dict[str, Any]:
    """MIG and DCI of (rows, latents), over the factors that vary, and each factor's own scores."""
    classes = {name: _classes(values) for name, values in factors.items()}
    classes = {name: codes for name, codes in classes.items() if codes.any()}
    overall = dict.fromkeys(["mig", "dci_disentanglement", "dci_completeness", "dci_informativeness"])
    if not classes or latents.shape[1] < 2:
        return {"disentanglement": overall}
    gaps = [information_gap(latents, codes) for codes in classes.values()]
    importances, accuracies = zip(*(_forest(latents, codes, seed) for codes in classes.values()), strict=True)
    importance = np.array(importances).T
    scores = float(np.mean(gaps)), purity(importance), purity(importance.T), float(np.mean(accuracies))
    return {
        "disentanglement": dict(zip(overall, scores, strict=True)),
        "mig_by_factor": dict(zip(classes, gaps, strict=True)),
        "informativeness_by_factor": dict(zip(classes, accuracies, strict=True)),
    }


def information_gap(latents: np.ndarray, classes: np.ndarray) -> float:
    """How much more the best latent tells of a factor than the second best, as a share of its entropy."""
    from sklearn.metrics import mutual_info_score

    binned = (np.digitize(values, np.histogram_bin_edges(values, LATENT_BINS)[1:-1]) for values in latents.T)
    second, best = sorted(mutual_info_score(classes, bins) for bins in binned)[-2:]
    return float((best - second) / entropy(np.bincount(classes)))


def purity(importance: np.ndarray) -> float | None:
    """One minus each row's entropy, weighted by the row's sum.

    On (latents, factors) this is DCI's disentanglement, and on its transpose DCI's completeness.
    """
    rows = importance[importance.sum(axis=1) > 0]
    if not len(rows) or rows.shape[1] < 2:
        return None
    return float(np.average(1 - entropy(rows, base=rows.shape[1], axis=1), weights=rows.sum(axis=1)))


def _forest(latents: np.ndarray, classes: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """Each latent's importance for a factor, and the accuracy on a fifth of the rows, kept aside."""
    from sklearn.ensemble import RandomForestClassifier

    aside, rest = np.split(np.random.default_rng(seed).permutation(len(classes)), [max(1, len(classes) // 5)])
    # Every split may use every latent; otherwise useless ones are forced on the trees and gain importance.
    forest = RandomForestClassifier(TREES, max_features=None, random_state=seed).fit(
        latents[rest], classes[rest]
    )
    return forest.feature_importances_, float(forest.score(latents[aside], classes[aside]))


def _classes(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" and len(np.unique(values)) > FACTOR_BINS:
        values = np.digitize(values, np.quantile(values, np.arange(1, FACTOR_BINS) / FACTOR_BINS))
    return np.unique(values, return_inverse=True)[1]
