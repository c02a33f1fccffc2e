"""`ide-joint`: all words' effects fitted together, under one full covariance.

IDE's mean of "red" leans towards the shapes that were red in training, and its Gaussians are
axis-aligned. Least squares on word indicators removes the first, and Mahalanobis distance the second.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from leaveout.datagen.support import check_range
from leaveout.models.runs.run import Run
from leaveout.models.selection.examples import Examples, Moments, measure
from leaveout.models.words import Vocabulary


@dataclass(frozen=True)
class JointConfig:
    """The fit has a closed form, so there is no schedule."""

    ranking: Literal["ratio", "distance"] = "ratio"  # see `IdeJoint.scores`
    shrinkage: float | None = None  # of the residuals' correlations towards 0; null estimates it
    std_floor: float = 1e-3  # as a share of each feature's spread; an image encoder may raise it

    def __post_init__(self) -> None:
        check_range("shrinkage", self.shrinkage or 0, 0, 1)
        check_range("std_floor", self.std_floor, 1e-6, 10)


def oracle_shrinkage(correlation: Tensor, rows: float) -> float:
    """Oracle approximating shrinkage (OAS): near 0 with many rows, near 1 with too few."""
    dims = len(correlation)
    squares = float((correlation**2).sum())
    spread = (rows + 1) * (squares - dims)
    return min(1.0, (squares + dims**2) / spread) if spread > 0 else 1.0


class IdeJoint(nn.Module):
    """features = centre + the sum of the words' effects + Gaussian noise that all descriptions share.

    It scores in whitened space, where that noise has the unit covariance.
    """

    Config = JointConfig
    centre: Tensor
    scale: Tensor
    seen: Tensor  # the training descriptions' prototypes
    breadth: Tensor  # the Cholesky factor of the covariance of one Gaussian over all of them

    def __init__(self, config: JointConfig, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.effects = nn.Parameter(torch.zeros(len(vocabulary), width), requires_grad=False)
        self.whitening = nn.Parameter(torch.eye(width), requires_grad=False)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("seen", torch.zeros(len(vocabulary.descriptions), width))
        self.register_buffer("breadth", torch.eye(width))
        self.double()

    def queries(self, descriptions: Sequence[str]) -> Tensor:
        """The descriptions' prototypes, (descriptions, dims)."""
        has = torch.tensor(self.vocabulary.indicators(descriptions)).to(self.effects)
        return has @ self.effects @ self.whitening

    def scores(self, features: Tensor, queries: Tensor) -> Tensor:
        """(candidates, descriptions): minus half the squared Mahalanobis distance, or a likelihood ratio.

        By distance alone, an unusual example of the right thing loses to a typical one of a similar thing.
        The ratio asks instead how much better this description explains a candidate than the others do.
        """
        points = (features - self.centre) / self.scale @ self.whitening
        likelihood = -(torch.cdist(points, queries) ** 2) / 2
        return likelihood if self.config.ranking == "distance" else likelihood - self._background(points)

    def _background(self, points: Tensor) -> Tensor:
        """Each point's log-likelihood as, with equal odds, some training description or something new."""
        known = torch.logsumexp(-(torch.cdist(points, self.seen) ** 2) / 2, dim=1) - math.log(len(self.seen))
        spread = torch.linalg.solve_triangular(self.breadth, (points - self.seen.mean(0)).T, upper=False)
        new = -(spread**2).sum(0) / 2 - self.breadth.diag().log().sum()
        return torch.logaddexp(known, new)[:, None] - math.log(2)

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

        rows, unit = float(moments.count.sum()), torch.eye(len(moments.centre), dtype=torch.float64)
        covariance = (moments.products - totals.T @ effects) / rows + self.config.std_floor**2 * unit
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
        self.seen.copy_(self.queries(self.vocabulary.descriptions))
        self.breadth.copy_(torch.linalg.cholesky(unit + self.seen.T.cov(correction=0).cpu()))
