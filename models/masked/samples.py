"""A batch of image-sentence pairs, and the two ways to mask one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.vocabulary import MASK, PAD, SPECIAL


@dataclass(frozen=True)
class Samples:
    """Padded rows. Region 0 is the whole frame; text-only rows have no region."""

    words: Tensor  # (rows, words), as the model sees them
    masked_words: Tensor  # (rows, words) bool
    regions: Tensor  # (rows, regions, 512) features, or (rows, regions, 112, 112, 3) uint8
    boxes: Tensor  # (rows, regions, 4): left, top, right, bottom as shares of the frame
    present: Tensor  # (rows, regions) bool, false at padding
    masked_regions: Tensor  # (rows, regions) bool
    actions: Tensor  # (rows,): rows of one action share a number

    @classmethod
    def unmasked(
        cls, words: Tensor, regions: Tensor, boxes: Tensor, present: Tensor, actions: Tensor
    ) -> Samples:
        """Samples with nothing hidden."""
        none = torch.zeros_like(words, dtype=torch.bool)
        return cls(words, none, regions, boxes, present, torch.zeros_like(present), actions)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, rows: Tensor) -> Samples:
        return Samples(**{name: value[rows] for name, value in vars(self).items()})

    def to(self, device: torch.device) -> Samples:
        """The same samples on a device."""
        return Samples(**{name: value.to(device, non_blocking=True) for name, value in vars(self).items()})


def mask_for_test(samples: Samples, mentions: Tensor) -> Samples:
    """Hide every mention of the verb and of the noun, and nothing else."""
    return replace(samples, words=samples.words.masked_fill(mentions, MASK), masked_words=mentions)


@dataclass(frozen=True)
class Draws:
    """The random numbers that mask a batch, in [0, 1), with a line for each row."""

    words: Tensor  # (rows, 3, words): whether to mask, how, and with which other word
    regions: Tensor  # (rows, 2, regions): whether to mask, and the triplet's negative
    as_test: Tensor  # (rows,)
    frame_only: Tensor  # (rows,)

    @classmethod
    def draw(cls, rng: np.random.Generator, rows: int, share: slice, words: int, regions: int) -> Draws:
        """Draw for a joint batch of `rows` and keep a share, so that the masks ignore how it is shared."""
        shapes = (rows, 3, words), (rows, 2, regions), (rows,), (rows,)
        return cls(*(torch.from_numpy(rng.random(shape)[share]) for shape in shapes))


def mask_for_training(
    samples: Samples, mentions: Tensor, draws: Draws, config: MaskedConfig, vocabulary_size: int
) -> tuple[Samples, Tensor]:
    """Mask words as BERT does, at least one a row, and regions where the row has another.

    Also returns, for each region, the place of another region of its row: the triplet's negative.
    """
    whether, how, other = draws.words[:, :, : samples.words.shape[1]].unbind(1)
    whether = whether.masked_fill(samples.words == PAD, 2.0)
    masked = (whether < config.mask_words) | (whether == whether.amin(1, keepdim=True))
    as_test = (draws.as_test < config.mask_composition)[:, None]
    masked = torch.where(as_test, mentions, masked)
    random_words = len(SPECIAL) + (other * (vocabulary_size - len(SPECIAL))).long()
    stand_ins = torch.where(as_test | (how < 0.8), MASK, torch.where(how < 0.9, random_words, samples.words))

    present = samples.present.clone()
    present[draws.frame_only < config.drop_boxes, 1:] = False
    samples = replace(samples, present=present)
    whether, other = draws.regions[:, :, : samples.present.shape[1]].unbind(1)
    count = samples.present.sum(1, keepdim=True)
    masked_regions = samples.present & (whether < config.mask_regions) & (count > 1)
    negatives = (torch.arange(other.shape[1]) + 1 + (other * (count - 1)).long()) % count.clamp(min=1)
    words = torch.where(masked, stand_ins, samples.words)
    return replace(samples, words=words, masked_words=masked, masked_regions=masked_regions), negatives
