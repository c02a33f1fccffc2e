"""A trained model with all that it needs to answer, read from the run's folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError
from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.corpus import Corpus
from leaveout.models.masked.count import Counts
from leaveout.models.masked.network import WITH_IMAGES, Network, Output
from leaveout.models.masked.regions import regions_of
from leaveout.models.masked.resnet import ResNet
from leaveout.models.masked.samples import Samples
from leaveout.models.masked.vocabulary import Vocabulary
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import gather, rank, world_size

MODELS = ("count", "bert", *WITH_IMAGES)
TOP = 5
_BATCH = 256


@dataclass
class Guesser:
    """Fills masks. ARTNet draws on one fixed pool, so that no answer depends on the other queries."""

    vocabulary: Vocabulary
    model: Network | Counts
    device: torch.device
    resnet: ResNet | None = None  # the frozen one; a trained one is part of the network
    pool: Samples | None = None
    pool_rows: np.ndarray | None = None

    @classmethod
    def load(cls, run: Run, device: torch.device) -> Guesser:
        """Rebuild a run's model, without its data set."""
        if run.model not in MODELS:
            raise LeaveoutError(
                f"{run.path} is a run of {run.model}, which fills no masks.\n"
                f"Give a run of: {', '.join(MODELS)}."
            )
        vocabulary = Vocabulary(run.load_json("vocabulary")["words"])
        if run.model == "count":
            stored = run.load_tensors("weights")
            return cls(vocabulary, Counts(stored["sentences"].numpy(), stored["answers"].numpy()), device)
        config = run.settings(MaskedConfig)
        resnet = ResNet(run.load_tensors("resnet")) if run.model in WITH_IMAGES else None
        net = Network(run.model, config, len(vocabulary), resnet if config.train_resnet else None)
        run.load_weights(net)
        guesser = cls(vocabulary, net.to(device), device, None if config.train_resnet else resnet)
        if net.analogical:
            stored = run.load_tensors("pool")
            guesser.pool_rows = stored.pop("rows").numpy()
            guesser.pool = Samples(**stored).to(device)
        return guesser

    @property
    def sees(self) -> bool:
        """Whether the model looks at images."""
        return isinstance(self.model, Network) and self.model.images

    def read(self, run: Run, dataset: str | Path | None = None) -> tuple[Corpus, datagen.Split]:
        """The run's data set as this model reads it, and the run's split."""
        opened = run.dataset(dataset)
        corpus = Corpus(opened, self.vocabulary)
        if self.sees:
            corpus.regions = regions_of(opened, self.resnet, self.device)
        return corpus, run.split(opened)

    @torch.no_grad()
    def ask(self, questions: Samples) -> Output:
        """The network's whole output."""
        assert isinstance(self.model, Network)
        return self.model(questions.to(self.device), self.pool)

    def best_words(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        """The five best words for each row's verb and noun: (rows, 2, 5). Each process answers its share."""
        mine = rows[rank() :: world_size()]
        batches = [self._best_words(corpus, mine[at : at + _BATCH]) for at in range(0, len(mine), _BATCH)]
        best = np.empty((len(rows), 2, TOP), np.int64)
        for process, share in enumerate(gather(batches)):
            if share:
                best[process :: world_size()] = np.concatenate(share)
        return best

    def _best_words(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        questions = corpus.questions(rows)
        if isinstance(self.model, Counts):
            return np.stack([self.model.guess(sentence, TOP) for sentence in questions.words.tolist()])
        best = self.ask(questions).logits.topk(TOP).indices.cpu().numpy()
        return best[logit_lines(questions, corpus.places[rows])]


def logit_lines(questions: Samples, places: np.ndarray) -> np.ndarray:
    """Which line of the logits answers each of `places` (rows, n), which are masked."""
    masked = questions.masked_words.numpy()
    return np.take_along_axis(masked.cumsum().reshape(masked.shape) - 1, places, 1)
