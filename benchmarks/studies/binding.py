"""A CLIP-family model and a bag of words on the left-out rows alone, which costs a quarter of a whole run.

python -m benchmarks.studies.binding BACKBONE DATASET...

The figures are those of `test_novel` in `models train zero-shot DATASET --backbone BACKBONE`.
"""

import sys
from collections.abc import Sequence

import numpy as np

from leaveout import datagen
from leaveout.models import backbones
from leaveout.models.scoring.binding import FIGURES, binding_metrics
from leaveout.models.scoring.scores import Scores
from leaveout.models.scoring.truth import Truth
from leaveout.models.selection.prompts import DEFAULT_PROMPT, Prompts, unit_vectors


def compare(dataset: datagen.Dataset, backbone: backbones.Backbone) -> None:
    """Print each scorer's figures."""
    truth, rows = Truth.of(dataset), dataset.split().test_novel
    images = unit_vectors(backbone.encode(dataset.read(rows, ["image"])["image"]))
    bags = [set(truth.descriptions[code].split()) for code in truth.codes]

    def zero_shot(descriptions: Sequence[str]) -> Scores:
        # A swap has the words of its row's description, so no other prompt is ever compared.
        tested = {frozenset(bags[row]) for row in rows}
        needed = [at for at, text in enumerate(descriptions) if frozenset(text.split()) in tested]
        texts = np.zeros((len(descriptions), images.shape[1]), np.float32)
        texts[needed] = Prompts.of(dataset, DEFAULT_PROMPT).embed(
            [descriptions[at] for at in needed], backbone
        )
        return lambda some: images[np.searchsorted(rows, some)] @ texts.T

    def bag_of_words(descriptions: Sequence[str]) -> Scores:
        return lambda some: np.array(
            [[len(bags[row] & set(text.split())) for text in descriptions] for row in some], float
        )

    for name, scorer in ((backbone.name, zero_shot), ("bag of words", bag_of_words)):
        found = binding_metrics(truth, {"test_novel": rows}, scorer)["test_novel"]
        figures = ", ".join(f"{key} {found[key]:.3f}" for key in FIGURES if found[key] is not None)
        print(
            f"{dataset.path.name} ({dataset.manifest.provenance.kind}, {len(rows)} rows), {name}: {figures}"
        )


if __name__ == "__main__":
    for path in sys.argv[2:]:
        compare(datagen.Dataset(path), backbones.load_backbone(sys.argv[1]))
