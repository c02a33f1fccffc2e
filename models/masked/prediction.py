"""Filling the masks of a user's own sentence, for their own image."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leaveout.datagen.support import MOST_REGIONS, LeaveoutError, cut_regions, load_image, note, tokenize
from leaveout.models.masked.backbone import POSITIONS
from leaveout.models.masked.count import Counts
from leaveout.models.masked.guesser import TOP, Guesser
from leaveout.models.masked.regions import NoRegions, decode, frozen_features, relative_boxes
from leaveout.models.masked.samples import Samples, mask_for_test
from leaveout.models.masked.vocabulary import MASK, SPECIAL, UNKNOWN
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import pick_device

Image = str | Path | np.ndarray
Boxes = Sequence[Sequence[float]]


def predict(
    run: Run | str | Path, image: Image | None, sentence: str, *, boxes: Boxes = (), device: str = "auto"
) -> dict[str, Any]:
    """Fill each [MASK] in `sentence`. Returns the best sentence, each mask's top five and the references.

    `image` is a file or an RGB array; `boxes` are (left, top, right, bottom) in its pixels.
    """
    words = _words(sentence)
    run = run if isinstance(run, Run) else Run(run)
    guesser = Guesser.load(run, pick_device(device))
    vocabulary = guesser.vocabulary
    numbers = torch.tensor([vocabulary.encode(words)])
    if unknown := [word for word, number in zip(words, numbers[0], strict=True) if number == UNKNOWN]:
        note(f"Training never showed {', '.join(dict.fromkeys(unknown))}; it reads as {SPECIAL[UNKNOWN]}.")
    if image is not None and not guesser.sees:
        note(f"{run.model} reads only text, so the image is not used.")
    regions = _regions(guesser, image, boxes) if guesser.sees else NoRegions().read(np.zeros(1))
    question = mask_for_test(Samples.unmasked(numbers, *regions, torch.tensor([-1])), numbers == MASK)

    references = []
    if isinstance(guesser.model, Counts):
        if words.count(SPECIAL[MASK]) != 2:
            raise LeaveoutError(
                'count fills a verb and then a noun.\nGive two masks, as in "[MASK] the [MASK]".'
            )
        lines = guesser.model.guess(numbers[0].tolist(), TOP)
        masks = [[{"word": word, "probability": None} for word in vocabulary.decode(line)] for line in lines]
    else:
        output = guesser.ask(question)
        chances, best = (part.tolist() for part in output.logits.softmax(1).topk(TOP))
        masks = [
            [
                {"word": vocabulary.words[n], "probability": p}
                for n, p in zip(*line, strict=True)
                if n >= len(SPECIAL)
            ]
            for line in zip(best, chances, strict=True)
        ]
        if output.analogy and guesser.pool is not None:
            for place, score in zip(output.analogy.references[0], output.analogy.scores[0], strict=True):
                text = " ".join(vocabulary.decode(guesser.pool.words[place].tolist()))
                references.append({"text": text, "relevance": score.item()})

    fillers = (str(mask[0]["word"]) for mask in masks)
    filled = " ".join(next(fillers) if word == SPECIAL[MASK] else word for word in words)
    return run.labelled({"sentence": filled, "masks": masks, "references": references})


def _words(sentence: str) -> list[str]:
    first, *rest = re.split(r"\[mask\]", sentence, flags=re.IGNORECASE)
    if not rest:
        raise LeaveoutError(
            f'"{sentence}" has no mask.\nWrite [MASK] for each word to fill: "[MASK] the [MASK]".'
        )
    words = [*tokenize(first), *(word for piece in rest for word in (SPECIAL[MASK], *tokenize(piece)))]
    if len(words) > POSITIONS:
        raise LeaveoutError(f"the sentence has {len(words):,} words.\nGive at most {POSITIONS}.")
    return words


def _regions(guesser: Guesser, image: Image | None, boxes: Boxes) -> tuple[Tensor, Tensor, Tensor]:
    """The image's regions, cut and compressed as those of a data set are."""
    if image is None:
        raise LeaveoutError("this run needs an image.\nGive an image file.")
    rgb = image if isinstance(image, np.ndarray) else load_image(Path(image))
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
        raise LeaveoutError(
            f"the image is {rgb.dtype} of shape {rgb.shape}.\nGive uint8 of (height, width, 3)."
        )
    size = rgb.shape[1], rgb.shape[0]
    if len(boxes) > MOST_REGIONS:
        raise LeaveoutError(f"there are {len(boxes)} boxes.\nGive at most {MOST_REGIONS}.")
    if not len(boxes):
        note("With no --box the model sees only the whole frame. Boxes around the objects help it.")
    inside = np.array([_clipped(box, size) for box in boxes])
    frame, crops = cut_regions(rgb, inside)
    regions = decode([frame, *crops])
    if guesser.resnet:
        regions = frozen_features(guesser.resnet, regions, guesser.device)
    shares = torch.from_numpy(relative_boxes(inside, size))
    return regions[None], shares[None], torch.ones(1, len(regions), dtype=torch.bool)


def _clipped(box: Sequence[float], size: tuple[int, int]) -> np.ndarray:
    if len(box) == 4:
        clipped = np.clip(box, 0, size * 2)
        if (clipped[2:] > clipped[:2]).all():
            return clipped
    raise LeaveoutError(
        f"the box {','.join(f'{edge:g}' for edge in box)} holds no part of the {size[0]} × {size[1]} image.\n"
        "Give left,top,right,bottom in pixels."
    )
