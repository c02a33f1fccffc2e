"""One probe a word, each looking only at the cues that tell its word in compositions it has not seen.

A probe is a kernel ridge regression from cues to "the description has this word". Words add up, so the
probes' outputs do too, which is what `ide-joint` assumes of its features.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

RIDGE = 0.1
EXTRA_CUE_GAIN = 0.8  # a further cue must cut a word's held-out error to this share

Cues = Mapping[str, np.ndarray]  # name -> (rows, dimensions)


@dataclass(frozen=True)
class WordProbes:
    """Fitted probes."""

    words: tuple[str, ...]
    chosen: tuple[tuple[str, ...], ...]  # the cues of each word
    examples: Cues  # of the training rows
    weights: np.ndarray  # (training rows, words)
    share: np.ndarray  # (words,) of training rows with the word

    def read(self, cues: Cues) -> np.ndarray:
        """(rows, words): near 1 where the word fits, near 0 where it does not."""
        used = {name for names in self.chosen for name in names}
        distances = {name: _distances(cues[name], self.examples[name]) for name in used}
        out = np.empty((len(next(iter(cues.values()))), len(self.words)))
        for names in set(self.chosen):
            words = [chosen == names for chosen in self.chosen]
            out[:, words] = _kernel(distances, names) @ self.weights[:, words]
        return out + self.share


def fit_probes(cues: Cues, compositions: Sequence[str]) -> WordProbes:
    """Choose each word's cues on held-out training compositions, and fit its probe."""
    words = sorted({word for composition in compositions for word in composition.split()})
    has = np.array([[word in composition.split() for word in words] for composition in compositions], float)
    targets = has - has.mean(axis=0)
    codes = np.unique(compositions, return_inverse=True)[1]
    distances = {name: _distances(values, values) for name, values in cues.items()}

    best = np.full(len(words), np.inf)
    chosen: list[tuple[str, ...]] = [()] * len(words)
    weights = np.zeros_like(targets)
    for count in (1, 2):
        for names in combinations(cues, count):
            inverse = linalg.inv(_kernel(distances, names) + RIDGE * np.eye(len(targets)))
            fitted = inverse @ targets
            # Single rows are held out too, which decides for a word that has only one composition.
            residuals = held_out_residuals(inverse, fitted, codes), fitted / np.diag(inverse)[:, None]
            error = np.square(residuals).mean(axis=(0, 1)) / EXTRA_CUE_GAIN**count
            for word in np.flatnonzero(error < best):
                best[word], chosen[word], weights[:, word] = error[word], names, fitted[:, word]
    return WordProbes(tuple(words), tuple(chosen), cues, weights, has.mean(axis=0))


def held_out_residuals(inverse: np.ndarray, fitted: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's residual, had its whole fold been left out of the fit. Exact, with no refit."""
    residuals = np.empty_like(fitted)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        residuals[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], fitted[rows])
    return residuals


def _distances(values: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Squared distances, in units of the mean between two examples."""
    return cdist(values, examples, "sqeuclidean") / (2 * examples.var(axis=0).sum() + 1e-9)


def _kernel(distances: Cues, names: Sequence[str]) -> np.ndarray:
    return np.exp(-sum(distances[name] for name in names) / len(names))
