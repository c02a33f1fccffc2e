import numpy as np
import pytest
import torch
from torch import nn

from leaveout.models.training.linear import fit_linear


@pytest.mark.parametrize("classes", [2, 4])
def test_the_fit_is_where_the_penalised_loss_has_no_slope(classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, classes, 200)
    features = (rng.normal(size=(200, 3)) + rng.normal(size=(classes, 3))[labels]) * [1, 50, 0.1] + 7
    layer = nn.Linear(3, classes).double()
    fit_linear(layer, features, labels, penalty=2.0)

    scale = features.std(axis=0) * np.sqrt(3)
    errors = layer(torch.tensor(features)).softmax(1).detach().numpy() - np.eye(classes)[labels]
    weights = (
        layer.weight.detach().numpy() * scale * (2 if classes == 2 else 1)
    )  # two logits are fitted as one
    np.testing.assert_allclose(errors.T @ ((features - features.mean(0)) / scale), -2.0 * weights, atol=0.05)
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=0.05)


def test_a_class_with_no_row_is_never_the_answer():
    layer = nn.Linear(1, 3)
    fit_linear(layer, np.array([[0.0], [1.0]]), np.array([1, 1]), penalty=1.0)
    assert layer(torch.tensor([[-5.0], [5.0]])).argmax(1).tolist() == [1, 1]
