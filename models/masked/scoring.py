"""The test of section 3.1: the verb and the noun are masked, and both must be right."""

from pathlib import Path
from typing import Any

import numpy as np

from leaveout import datagen
from leaveout.models.masked.corpus import Corpus
from leaveout.models.masked.guesser import Guesser
from leaveout.models.masked.network import Network
from leaveout.models.masked.vocabulary import UNKNOWN
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import pick_device


def accuracies(best: np.ndarray, answers: np.ndarray) -> dict[str, float | None]:
    """Top-1 and top-5 of the pair, of the verb and of the noun, from `best` (rows, 2, 5) and (rows, 2).

    A word that training never showed cannot be guessed.
    """
    hits = (best == answers[:, :, None]) & (answers != UNKNOWN)[:, :, None]
    return {
        f"{name}top{k}": share(hits[:, roles, :k].any(2).all(1))
        for name, roles in (("", [0, 1]), ("verb_", [0]), ("noun_", [1]))
        for k in (1, 5)
    }


def share(flags: Any) -> float | None:
    """The share of true flags, or None of none."""
    return float(np.mean(flags)) if len(flags) else None


def predicted_pairs(guesser: Guesser, best: np.ndarray) -> list[tuple[str, str]]:
    """Each row's top-1 verb and noun."""
    words = guesser.vocabulary.words
    return [(words[verb], words[noun]) for verb, noun in best[:, :, 0]]


def score(guesser: Guesser, corpus: Corpus, split: datagen.Split) -> dict[str, Any]:
    """Each part's accuracies, and `attested`: the share of top-1 pairs that occur in the data set."""
    metrics: dict[str, Any] = {}
    if isinstance(net := guesser.model, Network):
        metrics["parameters"] = sum(parameter.numel() for parameter in net.parameters())
        if net.config.pretrained:
            metrics["pretrained"] = net.config.pretrained
    occurring = set(corpus.pairs)
    for part, rows in split.parts.items():
        best = guesser.best_words(corpus, rows)
        attested = share([pair in occurring for pair in predicted_pairs(guesser, best)])
        metrics[part] = {**accuracies(best, corpus.answers[rows]), "attested": attested, "rows": len(rows)}
    return metrics


def evaluate(run: Run, *, device: str = "auto", dataset: str | Path | None = None) -> dict[str, Any]:
    """Score a run from its stored weights. `dataset` says where its data set lies, if that has moved."""
    guesser = Guesser.load(run, pick_device(device))
    return run.labelled(score(guesser, *guesser.read(run, dataset)))
