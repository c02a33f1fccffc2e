"""Training the masked-word models (section 2.5)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from leaveout import datagen
from leaveout.datagen.support import note
from leaveout.models.masked.config import CONFIGS, MaskedConfig
from leaveout.models.masked.corpus import Corpus, check_columns
from leaveout.models.masked.count import Counts
from leaveout.models.masked.guesser import Guesser
from leaveout.models.masked.memory import draw_pool
from leaveout.models.masked.network import WITH_IMAGES, Network
from leaveout.models.masked.pretrained import load_bert, with_pretrained_sizes
from leaveout.models.masked.regions import frozen_features, regions_of
from leaveout.models.masked.resnet import ResNet
from leaveout.models.masked.samples import Draws, Samples, mask_for_training
from leaveout.models.masked.scoring import accuracies, score
from leaveout.models.runs.run import Run
from leaveout.models.runs.tensorfile import FORMAT, digest
from leaveout.models.training.devices import pick_device, rank
from leaveout.models.training.loop import Step, fit
from leaveout.models.training.settings import ConfigSource, Overrides, load_config

_CALIBRATION_ROWS = 512


@dataclass(frozen=True)
class Lessons:
    """Turns a step's row numbers into masked samples, and those into the loss."""

    net: Network
    corpus: Corpus
    rows: np.ndarray  # the training rows, the only source of references
    device: torch.device

    def fetch(self, step: Step) -> tuple[Samples, Tensor, Tensor, Samples | None]:
        """The arguments of `Network.loss`, on the CPU."""
        corpus, config = self.corpus, self.net.config
        samples, mentions = corpus.samples(step.rows)
        draws = Draws.draw(step.rng, len(step.batch), step.share, corpus.words.shape[1], corpus.regions.most)
        queries, negatives = mask_for_training(samples, mentions, draws, config, len(corpus.vocabulary))
        pool = corpus.samples(draw_pool(self.rows, config.pool, step.rng))[0] if self.net.analogical else None
        return queries, samples.words, negatives, pool

    def loss(self, step: Step) -> Tensor:
        """Eq. 8 on what `fetch` made."""
        return self.net.loss(*(part.to(self.device) for part in step.data if part is not None))


def train(
    model: str,
    dataset: datagen.Dataset,
    split: datagen.Split,
    out: str | Path,
    *,
    seed: int = 0,
    device: str = "auto",
    config: ConfigSource = None,
    overrides: Overrides = (),
    overwrite: bool = False,
) -> Run:
    """Train and score count, bert, mm-bert or artnet. The default config is paper on a GPU, else small."""
    where = pick_device(device)
    check_columns(dataset, model, model in WITH_IMAGES)
    if config is None and model != "count":
        config = "paper" if where.type == "cuda" else "small"
        if rank() == 0:
            note(f"Using the config {config}, the default on {where.type}; --config chooses another.")
    settings = load_config(MaskedConfig, config, overrides, CONFIGS)
    if settings.pretrained and model != "count":
        settings = with_pretrained_sizes(settings, settings.pretrained)
    resnet = ResNet.pretrained(settings.resnet) if model in WITH_IMAGES else None
    inputs = {"ResNet weights": digest(resnet.state_dict())[:12]} if resnet else {}

    with Run.start(
        out,
        model=model,
        config=settings,
        seed=seed,
        dataset=dataset,
        split=split,
        overwrite=overwrite,
        inputs=inputs,
    ) as run:
        if run.finished:
            return run
        corpus = Corpus(dataset, split.train)
        rows = corpus.portion(split.train, settings.fraction, seed)
        run.save_json("vocabulary", {"format": FORMAT, "words": corpus.vocabulary.words})
        if resnet:
            run.save_tensors("resnet", resnet.state_dict())
            corpus.regions = regions_of(dataset, None if settings.train_resnet else resnet, where)
        if model == "count":
            guesser = _count(run, corpus, rows, where)
        else:
            net = _network(run, settings, corpus, rows, resnet, where)
            guesser = _fit(run, Lessons(net, corpus, rows, where), split)
        run.finish(score(guesser, corpus, split))
    return run


def _count(run: Run, corpus: Corpus, rows: np.ndarray, device: torch.device) -> Guesser:
    sentences, answers = corpus.questions(rows).words.int(), torch.from_numpy(corpus.answers[rows])
    run.save_tensors("weights", {"sentences": sentences, "answers": answers})
    return Guesser(corpus.vocabulary, Counts(sentences.numpy(), answers.numpy()), device)


def _network(
    run: Run,
    config: MaskedConfig,
    corpus: Corpus,
    rows: np.ndarray,
    resnet: ResNet | None,
    device: torch.device,
) -> Network:
    torch.manual_seed(run.seed)
    net = Network(run.model, config, len(corpus.vocabulary), resnet if config.train_resnet else None)
    if config.pretrained:
        load_bert(net, corpus.vocabulary, config.pretrained)
    if resnet:
        some = corpus.samples(draw_pool(rows, _CALIBRATION_ROWS, np.random.default_rng([run.seed, 3])))[0]
        regions = some.regions[some.present]
        net.calibrate(frozen_features(resnet, regions, device) if config.train_resnet else regions)
    return net.to(device)


def _fit(run: Run, lessons: Lessons, split: datagen.Split) -> Guesser:
    net, corpus, val = lessons.net, lessons.corpus, split.val
    guesser = Guesser(corpus.vocabulary, net, lessons.device)
    if net.analogical:
        rows = draw_pool(lessons.rows, net.config.pool, np.random.default_rng([run.seed, 4]))
        pool = corpus.samples(rows)[0]
        run.save_tensors("pool", {**vars(pool), "rows": torch.from_numpy(rows)})
        guesser.pool = pool.to(lessons.device)

    def validate() -> dict[str, float]:
        scores = accuracies(guesser.best_words(corpus, val), corpus.answers[val])
        return {f"val_{name}": scores[name] or 0.0 for name in ("top5", "top1")}

    if net.config.patience and not len(val) and rank() == 0:
        note("The split has no validation rows, so training does not stop early.")
    # A fraction of the rows is repeated to a whole epoch, or the sweep would measure fewer steps as well.
    epoch = np.resize(lessons.rows, len(split.train))
    fit(
        run,
        net,
        epoch,
        net.config,
        lessons.loss,
        validate=validate if len(val) else None,
        fetch=lessons.fetch,
    )
    return guesser
