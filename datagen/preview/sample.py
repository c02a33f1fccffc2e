"""What all previews share: which rows they show, their colours and their measures."""

import textwrap
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leaveout.datagen.store.dataset import Dataset
from leaveout.datagen.store.split import LABEL_NAMES, Split

WIDTH = 13.0  # of the picture, in inches
INK, FAINT, SEEN, NOVEL = "#1f2328", "#656d76", "#0072b2", "#d55e00"


def clip(text: str, width: int, lines: int = 1) -> str:
    """Text wrapped to at most so many lines."""
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = [" ".join(wrapped[lines - 1 :])[: width - 1] + "…"]
    return "\n".join(wrapped)


def place_axes(figure: Figure, left: float, bottom: float, wide: float, tall: float) -> Axes:
    """Axes at a place in inches, on a figure that is one inch high until `set_height`."""
    return figure.add_axes((left / WIDTH, bottom, wide / WIDTH, tall))


def set_height(figure: Figure, height: float) -> None:
    """Size the figure, once its contents are known. Axes keep their places in inches."""
    figure.set_size_inches(WIDTH, height)
    for axes in figure.axes:
        left, bottom, wide, tall = axes.get_position(original=True).bounds
        axes.set_position((left, bottom / height, wide, tall / height))


@dataclass
class Sampler:
    dataset: Dataset
    split: Split
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.names, self.codes = self.dataset.codes("composition")
        self.held = np.isin(self.names, self.split.held_out + self.split.val_held_out)  # by code

    def descriptions(self, most: int) -> list[int]:
        """Codes of up to `most` descriptions: the seen ones, then the held-out ones, which get up to half."""
        held, seen = (self.rng.permutation(np.flatnonzero(side)) for side in (self.held, ~self.held))
        held = held[: max(most // 2, most - len(seen))]
        return [*sorted(seen[: most - len(held)].tolist()), *sorted(held.tolist())]

    def rows_of(self, code: int, most: int) -> list[int]:
        rows = np.flatnonzero(self.codes == code)
        return sorted(self.rng.choice(rows, min(most, len(rows)), replace=False).tolist())

    def rows(self, most: int) -> list[int]:
        """Up to `most` rows, equally many of each description shown."""
        codes = self.descriptions(most)
        return [row for code in codes for row in self.rows_of(code, most // len(codes))]

    def part(self, row: int) -> str:
        return LABEL_NAMES[self.split.labels[row]]

    def color(self, row: int) -> str:
        return NOVEL if self.held[self.codes[row]] else INK
