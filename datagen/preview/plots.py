"""Previews of vectors and of text. Each function draws from the bottom up, and returns its height."""

from collections import Counter

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from leaveout.datagen.preview.sample import FAINT, INK, NOVEL, SEEN, Sampler, clip, place_axes

_POINTS = 3000
_DIMENSIONS_SHOWN = 10
_WORDS_SHOWN = 22
_TALL = 5.2  # inches, as all lengths here


def draw_vectors(figure: Figure, sampler: Sampler) -> float:
    """Rows on their first two principal components, beside some descriptions' mean vectors."""
    dataset = sampler.dataset
    rows = np.sort(sampler.rng.choice(len(dataset), min(_POINTS, len(dataset)), replace=False))
    vectors = dataset.read(rows, ["vector"])["vector"].astype(np.float64)
    centre, spread = vectors.mean(axis=0), np.where(vectors.std(axis=0) > 0, vectors.std(axis=0), 1)
    standard = (vectors - centre) / spread
    directions = np.zeros((2, len(centre)))
    principal = np.linalg.svd(standard, full_matrices=False)[2][:2]
    directions[: len(principal)] = principal
    codes = sampler.descriptions(22)
    means = np.array(
        [dataset.read(sampler.rows_of(code, 1000), ["vector"])["vector"].mean(0) for code in codes]
    )

    axes = place_axes(figure, 0.7, 1.0, 4.8, _TALL)
    held = sampler.held[sampler.codes[rows]]
    for side, color, label in ((~held, SEEN, "seen descriptions"), (held, NOVEL, "held out")):
        if side.any():
            first, second = directions @ standard[side].T
            axes.scatter(first, second, s=12, c=color, alpha=0.5, lw=0, label=label)
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.09), ncols=2, frameon=False, markerscale=2)
    axes.set(title=f"{len(rows):,} rows, standardised", xlabel="first principal component", ylabel="second")

    axes = place_axes(figure, 7.9, 1.0, 4.9, _TALL)
    shown = means[:, :_DIMENSIONS_SHOWN]
    scores = ((means - centre) / spread)[:, :_DIMENSIONS_SHOWN].clip(-2.5, 2.5)
    axes.imshow(scores, cmap="PRGn", vmin=-5, vmax=5, aspect="auto")  # pale enough to write on
    for (y, x), value in np.ndenumerate(shown):
        near_one = spread[x] > 0.1 and np.abs(shown[:, x]).max() < 10
        text = f"{value:z.2f}" if near_one else f"{value:.4g}"
        axes.text(x, y, text, ha="center", va="center", size=8)
    names = dataset.manifest.dimensions or [str(i) for i in range(len(centre))]
    axes.set_xticks(
        range(shown.shape[1]), [clip(name, 20) for name in names[: shown.shape[1]]], rotation=30, ha="right"
    )
    axes.set_yticks(range(len(codes)), [clip(sampler.names[code], 30) for code in codes])
    for tick, code in zip(axes.get_yticklabels(), codes, strict=True):
        tick.set_color(NOVEL if sampler.held[code] else INK)
    cut = f", first {_DIMENSIONS_SHOWN} dimensions" if len(centre) > _DIMENSIONS_SHOWN else ""
    axes.set_title(f"Means of {len(codes)} of {len(sampler.names):,} descriptions{cut}")
    return _TALL + 1.45


def draw_text(figure: Figure, sampler: Sampler) -> float:
    """How often the commonest first and last words meet, beside some sentences."""
    pairs: Counter[tuple[str, str]] = Counter()
    firsts: Counter[str] = Counter()
    lasts: Counter[str] = Counter()
    held = set()
    for code, count in enumerate(np.bincount(sampler.codes).tolist()):
        words = sampler.names[code].split() or [""]
        pairs[words[0], words[-1]] += count
        firsts[words[0]] += count
        lasts[words[-1]] += count
        if sampler.held[code]:
            held.add((words[0], words[-1]))
    down, across = ([word for word, _ in each.most_common(_WORDS_SHOWN)] for each in (firsts, lasts))
    grid = np.array([[pairs[first, last] for last in across] for first in down])

    axes = place_axes(figure, 1.2, 1.0, 5.4, _TALL)
    scale = LogNorm(0.5, 2 * grid.max() + 1)
    image = axes.imshow(np.ma.masked_equal(grid, 0), cmap="Blues", norm=scale, aspect="auto")
    figure.colorbar(image, place_axes(figure, 6.7, 1.0, 0.12, _TALL), format="%d")
    for y, x in np.ndindex(grid.shape):
        if (down[y], across[x]) in held:
            axes.add_artist(Rectangle((x - 0.45, y - 0.45), 0.9, 0.9, fill=False, ec=NOVEL, lw=1.6))
    axes.set_xticks(range(len(across)), [clip(word, 14) for word in across], rotation=60, ha="right")
    axes.set_yticks(range(len(down)), [clip(word, 14) for word in down])
    axes.set_title("Rows for each pair of the commonest words")

    axes = place_axes(figure, 7.7, 1.0, 5.0, _TALL)
    axes.set_axis_off()
    axes.set(title="Sentences", ylim=(_WORDS_SHOWN - 0.5, -0.5))
    rows = sampler.rows(_WORDS_SHOWN)
    for y, (row, text) in enumerate(zip(rows, sampler.dataset.read(rows, ["text"])["text"], strict=True)):
        axes.text(0, y, sampler.part(row), color=FAINT, va="center")
        axes.text(0.16, y, clip(sampler.names[sampler.codes[row]], 22), color=sampler.color(row), va="center")
        axes.text(0.46, y, clip(text, 42), va="center")
    return _TALL + 1.45
