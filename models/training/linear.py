"""The linear probe that both tasks' `probe` is made of: multinomial logistic regression."""

import warnings

import numpy as np
import torch
from torch import nn

_MOST_ITERATIONS = 200


def fit_linear(layer: nn.Linear, features: np.ndarray, labels: np.ndarray, penalty: float) -> None:
    """Set `layer` so that it gives the logits of the classes from the features as they are.

    The fit is on features that are centred and scaled to a mean squared length of 1, so that one `penalty`
    suits backbones of any width. A class that no row has gets the logit of half a row.

    Args:
        layer: Has an output for each class.
        features: (rows, dimensions).
        labels: (rows,) class numbers.
        penalty: Half of it times the squared weights is added to the summed cross-entropy.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    counts = np.bincount(labels, minlength=layer.out_features)
    weight = np.zeros((layer.out_features, layer.in_features))
    bias = np.log(np.maximum(counts, 0.5) / len(labels))
    if np.count_nonzero(counts) > 1:
        centre, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
        scale = np.where(spread > 0, spread, 1) * np.sqrt(layer.in_features)
        scaled = np.subtract(features, centre, out=np.empty(features.shape, np.float32))
        scaled /= scale
        # The same as C = 1 / penalty, in a form that every version takes: scikit-learn 1.10 deprecates C.
        row_weights = np.full(len(labels), 1 / penalty)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.filterwarnings("ignore", "The number of unique classes")  # many words are rare
            fitted = LogisticRegression(max_iter=_MOST_ITERATIONS).fit(scaled, labels, row_weights)
        slopes, offsets = fitted.coef_ / scale, fitted.intercept_
        if len(fitted.classes_) == 2:  # scikit-learn gives only the difference of the two logits
            slopes, offsets = np.concatenate([-slopes, slopes]) / 2, np.concatenate([-offsets, offsets]) / 2
        weight[fitted.classes_] = slopes
        bias[fitted.classes_] = offsets - slopes @ centre
    with torch.no_grad():
        layer.weight.copy_(torch.from_numpy(weight))
        layer.bias.copy_(torch.from_numpy(bias))
