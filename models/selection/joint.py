"""`ide-joint`: all words' effects fitted together, and candidates ranked by Mahalanobis distance.

IDE's mean of "red" leans towards the shapes that were red in training, and its Gaussians are
axis-aligned. Least squares on word indicators removes the first, and a full covariance the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from datagen.errors import check_range
from models.run import Run
from models.selection.examples import Examples, Moments, measure
from models.selection.words import Vocabulary


@dataclass(frozen=True)
class JointConfig:
    """The fit has a closed form, so there is no schedule."""

    shrinkage: float | None = None  # of the residuals' correlations towards 0; null estimates it
    std_floor: float = 1e-3  # as a share of each feature's spread; symbolic features have no residual

    def __post_init__(self) -> None:
        check_range("shrinkage", self.shrinkage or 0, 0, 1)
        check_range("std_floor", self.std_floor, 1e-6, 10)


def oracle_shrinkage(correlation: Tensor, rows: float) -> float:
    """Oracle approximating shrinkage (Chen et al. 2010): near 0 with many rows, near 1 with too few."""
    dims = len(correlation)
    squares = float((correlation**2).sum())
    spread = (rows + 1) * (squares - dims)
    return min(1.0, (squares + dims**2) / spread) if spread > 0 else 1.0


class IdeJoint(nn.Module):
    """features = centre + the sum of the words' effects + Gaussian noise that all descriptions share."""

    Config = JointConfig
    centre: Tensor
    scale: Tensor

    def __init__(self, config: JointConfig, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.effects = nn.Parameter(torch.zeros(len(vocabulary), width), requires_grad=False)
        self.whitening = nn.Parameter(torch.eye(width), requires_grad=False)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.double()

    def queries(self, descriptions: Sequence[str]) -> Tensor:
        """The descriptions' prototypes, whitened, (descriptions, dims)."""
        return (
            torch.tensor(self.vocabulary.indicators(descriptions)).to(self.effects)
            @ self.effects
            @ self.whitening
        )

    def scores(self, features: Tensor, queries: Tensor) -> Tensor:
        """The log-likelihood up to a constant, (candidates, descriptions)."""
        return -(torch.cdist((features - self.centre) / self.scale @ self.whitening, queries) ** 2) / 2

    def learn(self, run: Run, examples: Examples) -> None:
        """Fit the model and store it."""
        self.solve(measure(examples), examples.descriptions)
        run.save_tensors("weights", self.state_dict())

    def solve(self, moments: Moments, descriptions: Sequence[str]) -> None:
        """Fit the model from the training rows' moments."""
        has = torch.tensor(self.vocabulary.indicators(descriptions), dtype=torch.float64)
        together = has.T @ (moments.count[:, None] * has)  # (words, words): rows with both
        totals = has.T @ moments.total
        # Every colour's effect can rise by what every shape's falls; the pseudo-inverse takes the least.
        effects = torch.linalg.pinv(together, hermitian=True, rtol=1e-12) @ totals

        rows = float(moments.count.sum())
        covariance = (moments.products - totals.T @ effects) / rows
        covariance += self.config.std_floor**2 * torch.eye(len(covariance))
        std = covariance.diag().sqrt()
        shrinkage = self.config.shrinkage
        if shrinkage is None:
            shrinkage = oracle_shrinkage(covariance / std.outer(std), rows)
        variances, axes = torch.linalg.eigh(covariance.lerp(torch.diag(std**2), shrinkage))
        varies = moments.products.diag() > 0  # a constant feature says nothing of any word

        self.centre.copy_(moments.centre)
        self.scale.copy_(moments.scale)
        self.effects.copy_(effects)
        self.whitening.copy_(varies[:, None] * axes / variances.sqrt())
