"""Train, evaluate and use the run of a selection model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError
from leaveout.models import catalogue
from leaveout.models.runs.run import Run
from leaveout.models.scoring.truth import Truth
from leaveout.models.selection.inputs import Source, has_sound_encoder
from leaveout.models.selection.learned import Learned
from leaveout.models.selection.metrics import all_metrics
from leaveout.models.selection.zero_shot import ZeroShot, load_towers
from leaveout.models.training.devices import pick_device
from leaveout.models.training.settings import ConfigSource, Overrides, load_config


def train(
    model: str,
    dataset: datagen.Dataset,
    split: datagen.Split,
    out: Path,
    *,
    seed: int = 0,
    device: str = "auto",
    config: ConfigSource = None,
    overrides: Overrides = (),
    overwrite: bool = False,
    encoder: str | Path | None = None,
    features: np.ndarray | str | Path | None = None,
) -> Run:
    """Train `model` into `out` and evaluate it."""
    where = pick_device(device)
    kind = catalogue.find(model, "selection").load()
    source = None if kind is ZeroShot else Source(model, dataset, encoder, features)
    settings: Any = load_config(kind.Config, config, overrides)
    if source is None:
        if "image" not in dataset.columns or encoder is not None or features is not None:
            raise LeaveoutError(
                "zero-shot looks at the images themselves.\n"
                "Give a data set from `datagen blender` or `datagen images`, and no --encoder or --features."
            )
        load_towers(settings.pretrained, where)  # a wrong name leaves no run behind

    with Run.start(
        out,
        model=model,
        config=settings,
        seed=seed,
        dataset=dataset,
        split=split,
        overwrite=overwrite,
        inputs=source.fingerprints if source else None,
    ) as run:
        if not run.finished:
            truth = Truth.of(dataset)
            scorer: Learned | ZeroShot
            if source:
                scorer = Learned.train(run, dataset, split, truth, source, where)
            else:
                scorer = ZeroShot(run, where)
                scorer.embed(dataset, truth.descriptions)
            run.finish(_metrics(scorer, dataset, split, truth, seed))
        elif source and not has_sound_encoder(run):
            source.store(run, dataset, split, where)
    return run


def evaluate(run: Run, *, device: str = "auto", dataset: str | Path | None = None) -> dict[str, Any]:
    """The run's figures, computed again."""
    scorer, rows = _load(run, pick_device(device)), run.dataset(dataset)
    return _metrics(scorer, rows, run.split(rows), Truth.of(rows), run.seed)


def select(run: Run, description: str, candidates: Sequence[Any], *, device: str = "auto") -> np.ndarray:
    """One score for each candidate, from the run's folder alone."""
    if isinstance(candidates, str | Path) or not len(candidates):
        raise LeaveoutError("there is nothing to select from.\nGive a list of one or more candidates.")
    return _load(run, pick_device(device)).candidate_scores(description, candidates)


def _load(run: Run, device: torch.device) -> Learned | ZeroShot:
    return ZeroShot(run, device) if run.model_class() is ZeroShot else Learned.load(run, device)


def _metrics(
    scorer: Learned | ZeroShot, dataset: datagen.Dataset, split: datagen.Split, truth: Truth, seed: int
) -> dict[str, Any]:
    return scorer.labels() | all_metrics(truth, split, partial(scorer.row_scores, dataset), seed)
