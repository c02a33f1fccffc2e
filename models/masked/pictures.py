"""Figures 3, 5 and 7: the best guesses, the retrieved references and the attention over analogy pairs."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from leaveout import datagen
from leaveout.datagen.support import load_image
from leaveout.models.masked.corpus import Corpus
from leaveout.models.masked.guesser import Guesser
from leaveout.models.masked.network import Analogy
from leaveout.models.masked.regions import relative_boxes
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import pick_device

_CASES = 6
_ANALOGIES = 3
_BARS = 8
_RIGHT, _WRONG = "#1b7837", "#444444"
_REFERENCE_COLOURS = ("#0072b2", "#e69f00", "#cc79a7", "#009e73")


def figures(run: Run, dataset: str | Path | None = None) -> dict[str, Figure]:
    """Pictures of test rows that are drawn at random, of new compositions where the split has them."""
    guesser = Guesser.load(run, pick_device("cpu"))
    corpus, split = guesser.read(run, dataset)
    part = next(name for name in ("test_novel", "test_seen", "train") if len(split.parts[name]))
    rows = np.random.default_rng(0).permutation(split.parts[part])[:_CASES]
    cases = _Cases(
        run.dataset(dataset), corpus, guesser, f"{run.model} on {part} rows of {run.provenance} data"
    )
    with rc_context({"text.parse_math": False, "font.size": 8}):
        drawn = {"Top-5 predictions": cases.guesses(rows)}
        rows = rows[:_ANALOGIES]
        if guesser.pool is not None and (analogy := guesser.ask(corpus.questions(rows)).analogy):
            drawn["Retrieved references"] = cases.references(rows, analogy)
            if analogy.attention:
                drawn["Attention over analogy pairs"] = cases.attention(rows, analogy)
    return drawn


@dataclass(frozen=True)
class _Cases:
    dataset: datagen.Dataset
    corpus: Corpus
    guesser: Guesser
    caption: str

    def guesses(self, rows: np.ndarray) -> Figure:
        pictured = "frame" in self.dataset.columns
        figure, axes = self._grid(2, len(rows), 2.0, 1.4 if pictured else 0.9)
        for (above, below), row, best in zip(
            axes.T, rows, self.guesser.best_words(self.corpus, rows), strict=True
        ):
            self._show(above, row, self._sentence(row))
            below.axis("off")
            for left, words, answer in zip((0.1, 0.55), best, self.corpus.pairs[row], strict=True):
                for place, word in enumerate(self.corpus.vocabulary.decode(words)):
                    style = {"color": _RIGHT, "weight": "bold"} if word == answer else {"color": _WRONG}
                    below.text(left, 0.85 - 0.18 * place, word, fontdict=style)
        return figure

    def references(self, rows: np.ndarray, analogy: Analogy) -> Figure:
        figure, axes = self._grid(len(rows), 1 + analogy.references.shape[1], 2.4, 1.8)
        for query, (first, *others) in enumerate(axes):
            self._show(first, rows[query], f"query\n{self._sentence(rows[query])}")
            for k, (ax, score) in enumerate(zip(others, analogy.scores[query].tolist(), strict=True)):
                ax.axis("off")
                if np.isfinite(score):
                    row = self._pool_row(int(analogy.references[query, k]))
                    self._show(
                        ax, row, f"reference {k + 1}, relevance {score:.2f}\n{' '.join(self._words(row))}"
                    )
        return figure

    def attention(self, rows: np.ndarray, analogy: Analogy) -> Figure:
        figure, axes = self._grid(len(rows), len(analogy.attention), 4.8, 1.8)
        for column, (modality, (pairs, weights)) in zip(axes.T, analogy.attention.items(), strict=True):
            for query, ax in enumerate(column):
                places = analogy.encoded[pairs.reference]
                own = torch.isin(places, analogy.references[query]).nonzero()[:, 0]
                for bar, pair in enumerate(
                    own[weights[query, own].argsort(descending=True)][:_BARS].tolist()
                ):
                    k = analogy.references[query].tolist().index(places[pair])
                    ends = int(pairs.first[pair]), int(pairs.second[pair])
                    words = self._words(self._pool_row(int(places[pair])))
                    if modality == "words":
                        label = " ".join(words[end] for end in ends)
                    else:
                        label = " + ".join(f"box {end}" if end else "frame" for end in ends)
                    colour = _REFERENCE_COLOURS[k % len(_REFERENCE_COLOURS)]
                    ax.barh(bar, float(weights[query, pair]), color=colour)
                    ax.text(-0.02, bar, f"{label} (reference {k + 1})", ha="right", va="center")
                ax.set(xlim=(0, 1), ylim=(_BARS - 0.5, -0.5), yticks=[])
                ax.set_title(f"{self._sentence(rows[query])}\npairs of {modality}")
        return figure

    def _grid(self, lines: int, columns: int, width: float, height: float) -> tuple[Figure, np.ndarray]:
        figure = Figure(figsize=(columns * width, lines * height + 0.3), layout="constrained")
        figure.suptitle(self.caption)
        return figure, figure.subplots(lines, columns, squeeze=False)

    def _pool_row(self, place: int) -> int:
        assert self.guesser.pool_rows is not None
        return int(self.guesser.pool_rows[place])

    def _words(self, row: int) -> list[str]:
        return self.dataset[int(row)]["text"].split()

    def _sentence(self, row: int) -> str:
        words = zip(self._words(row), self.corpus.mentions[row], strict=False)
        return " ".join(f"[{word}]" if masked else word for word, masked in words)

    def _show(self, ax: Axes, row: int, title: str) -> None:
        ax.axis("off")
        ax.set_title("\n".join(textwrap.fill(line, 32) for line in title.splitlines()), fontsize=8)
        if "frame" in self.dataset.columns:
            stored = self.dataset[int(row)]
            width, height = stored["frame_size"]
            ax.imshow(load_image(stored["frame"]), extent=(0, 1, 1, 0), aspect=height / width)
            for number, box in enumerate(relative_boxes(stored["boxes"], (width, height))[1:], 1):
                ax.add_patch(Rectangle(tuple(box[:2]), *box[2:] - box[:2], fill=False, color="yellow"))
                ax.text(box[0], box[1], str(number), va="top", color="yellow")
