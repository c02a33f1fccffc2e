"""A selection model that is trained here, joined to its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from leaveout import datagen
from leaveout.datagen.support import PARTS, TRAIN, VAL, chunks
from leaveout.models.runs.run import Run
from leaveout.models.scoring.scores import Scores
from leaveout.models.scoring.truth import Truth
from leaveout.models.selection.examples import Examples, Features, count_codes
from leaveout.models.selection.ide import Ide
from leaveout.models.selection.inputs import Inputs, Source
from leaveout.models.selection.joint import IdeJoint
from leaveout.models.selection.toy_clip import ToyClip
from leaveout.models.training.loop import check_training_rows
from leaveout.models.words import Vocabulary

_NAMES = "names"  # names.json: the training descriptions, whose words the model knows, and the features


class Learned:
    """`net` turns descriptions into queries, and scores features against queries."""

    def __init__(self, run: Run, device: torch.device) -> None:
        names, kind = run.load_json(_NAMES), run.model_class()
        self.device = device
        self.vocabulary = Vocabulary(names["descriptions"])
        self.inputs = Inputs(run, names["dimensions"], device)
        config = run.settings(kind.Config)
        if kind in (Ide, IdeJoint) and self.inputs.encoder:
            config = replace(config, std_floor=max(config.std_floor, self.inputs.encoder.std_floor))
        self.net: Ide | IdeJoint | ToyClip = kind(config, self.vocabulary, len(names["dimensions"])).to(
            device
        )
        self._features: Features | None = None

    @classmethod
    def load(cls, run: Run, device: torch.device) -> Learned:
        """The model of a trained run."""
        model = cls(run, device)
        run.load_weights(model.net)
        return model

    @classmethod
    def train(
        cls,
        run: Run,
        dataset: datagen.Dataset,
        split: datagen.Split,
        truth: Truth,
        source: Source,
        device: torch.device,
    ) -> Learned:
        """Train the run's model, on partial descriptions where the data set has them."""
        train, val = _rows_of(split, TRAIN), _rows_of(split, VAL)
        check_training_rows(train)
        partial = "partial_text" in dataset.columns
        descriptions, codes = dataset.codes("partial_text") if partial else (truth.descriptions, truth.codes)
        seen = np.flatnonzero(count_codes(codes, train, len(descriptions)))
        dimensions = source.store(run, dataset, split, device)
        run.save_json(
            _NAMES,
            {"format": 1, "descriptions": [descriptions[code] for code in seen], "dimensions": dimensions},
        )
        torch.manual_seed(run.seed)
        model = cls(run, device)
        features = model._features = model.inputs.of_rows(dataset)
        model.net.learn(run, Examples(features, len(dimensions), descriptions, codes, train, val))
        model.net.eval()
        return model

    def labels(self) -> dict[str, Any]:
        """What stands beside the model's figures."""
        encoder = self.inputs.encoder
        own = sum(parameter.numel() for parameter in self.net.parameters())
        return {"parameters": own + (encoder.parameter_count if encoder else 0)}

    @torch.no_grad()
    def row_scores(self, dataset: datagen.Dataset, descriptions: Sequence[str]) -> Scores:
        """The score function over the data set's rows."""
        features, queries = self._features or self.inputs.of_rows(dataset), self.net.queries(descriptions)
        return lambda rows: self._scores(features(rows), queries)

    @torch.no_grad()
    def candidate_scores(self, description: str, candidates: Sequence[Any]) -> np.ndarray:
        """One score for each of a user's candidates."""
        queries = self.net.queries([self.vocabulary.parse(description)])
        return self._scores(self.inputs.of_candidates(candidates), queries)[:, 0]

    @torch.no_grad()
    def _scores(self, features: np.ndarray, queries: torch.Tensor) -> np.ndarray:
        values = torch.tensor(features, dtype=torch.float64, device=self.device)
        return self.net.scores(values, queries).float().cpu().numpy()  # rounding lets true ties be equal


def _rows_of(split: datagen.Split, label: int) -> np.ndarray:
    """A part's row numbers in 32 bits: on a large data set they are most of the memory."""
    rows, done = np.empty(split.sizes[PARTS[label]], np.uint32), 0
    for span in chunks(len(split.labels)):
        found = span.start + np.flatnonzero(split.labels[span] == label)
        rows[done : done + len(found)] = found
        done += len(found)
    return rows
