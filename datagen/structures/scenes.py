"""All that is known to be true of a row, which may be more than its description says."""

import itertools

import numpy as np

from leaveout.datagen.store.dataset import Dataset
from leaveout.datagen.structures.structure import Relation, Structure


def knows_scenes(dataset: Dataset) -> bool:
    """Whether the data set lists each row's objects and their positions, as Blender's scenes do."""
    return dataset.columns.keys() >= {"objects", "position", "boxes", "group", "image"}


def true_scenes(dataset: Dataset, rows: np.ndarray) -> list[Structure]:
    """Each row's objects, named or not, with every relation that holds between them by any margin."""
    read = dataset.read(rows, ["objects", "position"])
    scenes = []
    for listed, positions in zip(read["objects"], read["position"], strict=True):
        relations: list[Relation] = []
        for (first, (x, y)), (second, (other_x, other_y)) in itertools.permutations(enumerate(positions), 2):
            if x < other_x:
                relations.append((first, "left of", second))
            if y > other_y:  # lower in the image
                relations.append((first, "in front of", second))
        objects = tuple(tuple(phrase.split()) for phrase in listed.split(","))
        scenes.append(Structure(objects, tuple(relations)))
    return scenes
