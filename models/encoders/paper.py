"""The paper's encoder: a VAE on saliency crops. Its settings, training and metrics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leaveout import datagen
from leaveout.datagen.support import check_range
from leaveout.models.encoders.cache import check_images, cutouts, find_objects
from leaveout.models.encoders.cutout import Cutout, box_iou
from leaveout.models.encoders.disentanglement import disentanglement, true_factors
from leaveout.models.encoders.encoder import Encoder
from leaveout.models.encoders.vae import VAE
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import pick_device
from leaveout.models.training.loop import Schedule, Step, fit
from leaveout.models.training.settings import ConfigSource, Overrides, load_config

SCORED_ROWS = 2000  # metrics come from at most so many rows of a part, evenly spaced


@dataclass(frozen=True)
class VAEConfig(Schedule):
    """The paper gives the batch size, the rate and the number of latents."""

    epochs: int = 100
    batch_size: int = 200
    lr: float = 1e-3
    latents: int = 4
    channels: int = 32
    kl_weight: float = 1.5  # against the squared error summed over a crop; see docs/encoders.md

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("latents", self.latents, 1, 1024)
        check_range("channels", self.channels, 1, 1024)
        check_range("kl_weight", self.kl_weight, 0, 10**6)


class PaperEncoder(Encoder):
    """The features are the means of the VAE's posterior."""

    # The means look more exact than the posterior holds them to be. Without a floor, a "cube" seen only in
    # green and blue can be surer of a red-or-not latent than "red" is, and win it in eq. 3.
    std_floor = 0.5

    def __init__(self, run: Run, device: str | torch.device = "auto") -> None:
        config = run.settings(VAEConfig)
        self.device = pick_device(device)
        with torch.random.fork_rng(devices=[]):  # opening an encoder leaves its caller's seed alone
            self.net = VAE(config.latents, config.channels).to(self.device)
        run.load_weights(self.net)
        self.dimensions = tuple(f"latent {number + 1}" for number in range(config.latents))
        self.parameter_count = sum(parameter.numel() for parameter in self.net.parameters())

    @torch.no_grad()
    def _encode(self, objects: Sequence[Cutout]) -> np.ndarray:
        return self.net.encode(_crops(objects, self.device))[0].cpu().numpy()


def train(
    model: str,
    dataset: datagen.Dataset,
    split: datagen.Split,
    out: str | Path,
    *,
    seed: int = 0,
    device: str | torch.device = "auto",
    config: ConfigSource = None,
    overrides: Overrides = (),
    overwrite: bool = False,
) -> Run:
    """Train the VAE on the split's training images, and score it."""
    where = pick_device(device)
    settings = load_config(VAEConfig, config, overrides, named={"paper": {}})
    check_images(dataset)
    with Run.start(
        out, model=model, config=settings, seed=seed, dataset=dataset, split=split, overwrite=overwrite
    ) as run:
        if not run.finished:
            net = VAE(settings.latents, settings.channels).to(where)

            def loss(step: Step) -> Tensor:
                error, divergence = net(_crops(cutouts(dataset, step.rows), where))
                return (error + settings.kl_weight * divergence).mean()

            find_objects(dataset, split.train)
            fit(run, net, split.train, settings, loss)
            run.finish(evaluate(run, device=where, dataset=dataset.path))
    return run


def evaluate(
    run: Run, *, device: str | torch.device = "auto", dataset: str | Path | None = None
) -> dict[str, Any]:
    """Reconstruction and box overlap for each part, and MIG and DCI over all parts together."""
    encoder = PaperEncoder(run, device)
    data = run.dataset(dataset)
    parts = {name: spaced(rows, SCORED_ROWS) for name, rows in run.split(data).parts.items()}
    rows = np.sort(np.concatenate(list(parts.values())))
    latents = encoder.encode_rows(data, rows)
    return {
        "parameters": encoder.parameter_count,
        **{name: _score_part(encoder, data, part) for name, part in parts.items()},
        **disentanglement(latents, true_factors(data, rows), run.seed),
    }


def spaced(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


@torch.no_grad()
def _score_part(encoder: PaperEncoder, dataset: datagen.Dataset, rows: np.ndarray) -> dict[str, Any]:
    scores: dict[str, Any] = {"rmse": None, "kl": None, "box_iou": None, "rows": len(rows)}
    if objects := list(cutouts(dataset, rows)):
        crops = _crops(objects, encoder.device)
        error, divergence = map(torch.cat, zip(*map(encoder.net, crops.split(256)), strict=True))
        scores["rmse"] = float((error.mean() / crops[0].numel()).sqrt())
        scores["kl"] = float(divergence.mean())
        if "box" in dataset.columns:
            found = np.array([cutout.box for cutout in objects])
            scores["box_iou"] = float(box_iou(found, dataset.read(rows, ["box"])["box"]).mean())
    return scores


def _crops(objects: Iterable[Cutout], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack([cutout.crop for cutout in objects])).to(device)
