"""The zero-shot baseline: a pretrained CLIP-family model's cosine between an image and a prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError, check_range, progress
from leaveout.models.backbones.hub import from_pretrained
from leaveout.models.runs.run import Run
from leaveout.models.scoring.scores import Scores
from leaveout.models.selection.inputs import as_images

_EMBEDDINGS = "embeddings"
_BATCHES_BETWEEN_SAVES = 8


@dataclass(frozen=True)
class ZeroShotConfig:
    """`pretrained` is a name on Hugging Face or a folder. The description replaces {} in `prompt`."""

    pretrained: str = "google/siglip-base-patch16-224"
    prompt: str = "a photo of a {}."
    batch_size: int = 8

    def __post_init__(self) -> None:
        check_range("batch_size", self.batch_size, 1, 65536)
        if "{}" not in self.prompt:
            raise LeaveoutError(
                f'the prompt "{self.prompt}" has no place for the description.\nPut {{}} in it.'
            )


class Towers:
    """A pretrained image encoder and text encoder, both giving unit vectors."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.net, self.device = from_pretrained("AutoModel", name).to(device).eval(), device
        if not (hasattr(self.net, "get_image_features") and hasattr(self.net, "get_text_features")):
            raise LeaveoutError(
                f'"{name}" does not embed both images and text.\n'
                f"Give a CLIP-family model, such as {ZeroShotConfig.pretrained}."
            )
        self.processor = from_pretrained("AutoProcessor", name)
        self.known: dict[Any, dict[str, Tensor]] = {}  # the latest data set's embeddings, for its other seeds

    @torch.no_grad()
    def images(self, images: Sequence[np.ndarray]) -> Tensor:
        """(images, dims)."""
        from PIL import Image

        batch = self.processor(images=[Image.fromarray(image) for image in images], return_tensors="pt")
        return _unit(self.net.get_image_features(**batch.to(self.device)))

    @torch.no_grad()
    def texts(self, texts: Sequence[str]) -> Tensor:
        """(texts, dims). SigLIP reads its last position, so texts are padded to full length."""
        length = self.net.config.text_config.max_position_embeddings
        batch = self.processor(
            text=list(texts), padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        return _unit(self.net.get_text_features(**batch.to(self.device)))


@lru_cache(maxsize=1)
def load_towers(name: str, device: torch.device) -> Towers:
    """Load a model once for all seeds."""
    return Towers(name, device)


class ZeroShot:
    """Nothing is learned. The run keeps the embeddings, so evaluating it again costs no encoding."""

    Config = ZeroShotConfig

    def __init__(self, run: Run, device: torch.device) -> None:
        self.run, self.device, self.config = run, device, run.settings(ZeroShotConfig)

    def embed(self, dataset: datagen.Dataset, descriptions: Sequence[str]) -> None:
        """Embed every description and image, going on from where a killed run stopped."""
        towers, size = load_towers(self.config.pretrained, self.device), self.config.batch_size
        key = (dataset.fingerprint, self.config.prompt)
        stored = self.run.load_tensors(_EMBEDDINGS) if self.run.has(_EMBEDDINGS) else towers.known.get(key)
        if stored is None:
            prompts = [self._prompt(description) for description in descriptions]
            texts = torch.cat([towers.texts(prompts[at : at + size]) for at in range(0, len(prompts), size)])
            parameters = torch.tensor(sum(parameter.numel() for parameter in towers.net.parameters()))
            stored = {"texts": texts, "images": texts[:0], "parameters": parameters}
        parts, done = [stored["images"]], len(stored["images"])
        every = max(_BATCHES_BETWEEN_SAVES, len(dataset) // size // 100)
        with progress(len(dataset) - done, self.config.pretrained, "image") as advance:
            for number, start in enumerate(range(done, len(dataset), size), 1):
                rows = np.arange(start, min(start + size, len(dataset)))
                parts.append(towers.images(dataset.read(rows, ["image"])["image"]))
                advance(len(rows))
                if number % every == 0:
                    self.run.save_tensors(_EMBEDDINGS, stored | {"images": torch.cat(parts)})
        towers.known = {key: stored | {"images": torch.cat(parts)}}
        self.run.save_tensors(_EMBEDDINGS, towers.known[key])

    def labels(self) -> dict[str, Any]:
        """What stands beside the model's figures."""
        parameters = int(self.run.load_tensors(_EMBEDDINGS)["parameters"])
        return {"pretrained": self.config.pretrained, "parameters": parameters}

    def row_scores(self, dataset: datagen.Dataset, descriptions: Sequence[str]) -> Scores:
        """The score function over the data set's rows."""
        stored = self.run.load_tensors(_EMBEDDINGS)
        if (len(stored["images"]), len(stored["texts"])) != (len(dataset), len(descriptions)):
            raise LeaveoutError(f"{self.run.path} has not finished.\nRun the same `models train` to resume.")
        images, texts = stored["images"].numpy(), stored["texts"].double().numpy()
        return lambda rows: (images[rows] @ texts.T).astype(np.float32)

    def candidate_scores(self, description: str, candidates: Sequence[Any]) -> np.ndarray:
        """One score for each of a user's candidates. Any words will do."""
        towers, images, parts = load_towers(self.config.pretrained, self.device), as_images(candidates), []
        while batch := list(islice(images, self.config.batch_size)):
            parts.append(towers.images(batch))
        return (torch.cat(parts) @ towers.texts([self._prompt(description)])[0]).numpy()

    def _prompt(self, description: str) -> str:
        return self.config.prompt.replace("{}", description)


def _unit(output: Any) -> Tensor:
    pooled = output if isinstance(output, Tensor) else output.pooler_output  # transformers 4 and 5
    return torch.nn.functional.normalize(pooled.float(), dim=1).cpu()
