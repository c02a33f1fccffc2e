"""Pictures of what each word says about each feature."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from leaveout.models.runs.run import Run
from leaveout.models.selection.ide import Ide, information_gain
from leaveout.models.selection.joint import IdeJoint
from leaveout.models.selection.learned import Learned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_WORDS, _MOST_DIMENSIONS = 40, 24


def figures(run: Run, dataset: str | Path | None = None) -> dict[str, Figure]:
    """Title -> figure: IDE's information gain (the paper's Figure 3b), or `ide-joint`'s word effects.

    Every family's `figures` takes `dataset`; these need none.
    """
    if not issubclass(run.model_class(), torch.nn.Module):
        return {}
    model = Learned.load(run, torch.device("cpu"))
    if isinstance(model.net, Ide):
        title, unit, signed = "Information gain", "gain (nats)", False
        values = information_gain(model.net.densities()[1]).numpy()
    elif isinstance(model.net, IdeJoint):
        title, unit, signed = "Word effects", "effect (standard deviations)", True
        values = model.net.effects.numpy()
    else:
        return {}
    caption = f"{run.model} on {run.record['dataset']['source']} ({run.provenance})"
    return {title: _heat_map(values, model.vocabulary.words, model.inputs.dimensions, caption, unit, signed)}


def _heat_map(
    values: np.ndarray, words: Sequence[str], dimensions: Sequence[str], caption: str, unit: str, signed: bool
) -> Figure:
    """Words that speak of the same feature stand together. A large table is thinned evenly."""
    from matplotlib.figure import Figure

    strength = np.abs(values) if signed else values - values.min(axis=0)
    order = np.argsort(strength.argmax(axis=1), kind="stable")
    rows, columns = order[_thin(len(words), _MOST_WORDS)], _thin(len(dimensions), _MOST_DIMENSIONS)
    shown = values[np.ix_(rows, columns)]
    if shown.shape != values.shape:
        caption += f"\n{len(rows)} of {len(words)} words, {len(columns)} of {len(dimensions)} features"

    figure = Figure(figsize=(3 + 0.55 * len(columns), 1.7 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    limit = float(np.abs(shown).max()) or 1.0
    low, high = (-limit, limit) if signed else (None, None)
    image = axes.imshow(shown, cmap="RdBu_r" if signed else "Blues", vmin=low, vmax=high, aspect="auto")
    for (row, column), value in np.ndenumerate(shown):
        dark = sum(np.ravel(image.to_rgba(np.array([value])))[:3]) < 1.5
        colour = "white" if dark else "black"
        axes.text(column, row, f"{value:z.1f}", ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(
        range(len(columns)), [dimensions[i][:24] for i in columns], rotation=35, ha="right", parse_math=False
    )
    axes.set_yticks(range(len(rows)), [words[i][:24] for i in rows], parse_math=False)
    axes.set_title(caption, fontsize=10, parse_math=False)
    figure.colorbar(image, label=unit)
    return figure


def _thin(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
