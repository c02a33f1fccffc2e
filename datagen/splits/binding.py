"""What a split must heed where descriptions name several objects: twins, and objects that go unnamed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from leaveout.datagen.store.dataset import Dataset
from leaveout.datagen.store.split import chunks
from leaveout.datagen.structures.parsing import parse_pattern, structures_of
from leaveout.datagen.structures.scenes import knows_scenes, true_scenes

Twins = dict[str, frozenset[str]]
"""Each composition that has twins, and the set of it and them. They are held out together or not at all."""


def link_twins(pairs: Iterable[Sequence[str]]) -> Twins:
    """Join sets of compositions that have a member in common."""
    twins: Twins = {}
    for pair in pairs:
        linked = frozenset(pair).union(*(twins.get(name, ()) for name in pair))
        twins.update(dict.fromkeys(linked, linked))
    return twins


def twins_in(dataset: Dataset, names: list[str], codes: np.ndarray) -> Twins:
    """The compositions that share a group and bind the same words differently."""
    if "group" not in dataset.columns or structures_of(names) is None:
        return {}
    bags = [tuple(sorted(name.split())) for name in names]
    together = defaultdict(list)
    for group, code in np.unique(np.stack([dataset.codes("group")[1], codes], axis=1), axis=0).tolist():
        together[group, bags[code]].append(names[code])
    return link_twins(alike for alike in together.values() if len(alike) > 1)


def with_twins(compositions: Iterable[str], twins: Twins) -> set[str]:
    """The compositions and their twins."""
    return {each for name in compositions for each in twins.get(name, [name])}


def rows_showing(dataset: Dataset, phrases: Sequence[str]) -> np.ndarray:
    """Whether a leave-out is true of each row's scene, although its description may not say so.

    All false for a data set that has only descriptions to go by.
    """
    showing = np.zeros(len(dataset), bool)
    if phrases and knows_scenes(dataset):
        patterns = [parse_pattern(phrase) for phrase in phrases]
        for span in chunks(len(dataset)):
            scenes = true_scenes(dataset, np.arange(len(dataset))[span])
            showing[span] = [any(map(scene.entails, patterns)) for scene in scenes]
    return showing
