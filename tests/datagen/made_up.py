"""Small sources for the tests of the store and of splits."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from leaveout.datagen import Count, LostRows, Plan, Provenance, Recipe, Unit

DESCRIPTIONS = [
    f"{color} {shape}" for color in ("red", "green", "blue") for shape in ("cube", "ball", "cone")
]
PROVENANCE = Provenance("synthetic", "made up for a test")


@dataclass
class Given:
    """Stores the pieces that it is given, a unit for each."""

    pieces: list
    split: Recipe = field(default_factory=Recipe)
    key: tuple = ()
    attributes: dict = field(default_factory=dict)
    name = "given"

    def plan(self, seed):
        units = [Unit(f"{k:03d}", piece) for k, piece in enumerate(self.pieces)]
        columns = dict.fromkeys(self.pieces[0], "a test's column")
        return Plan({}, units, columns, PROVENANCE, self.split, key=self.key, attributes=self.attributes)

    def rows(self, unit, rng):
        yield unit.spec


def described(compositions, split=None, key=(), attributes=None, **columns):
    piece = {"text": list(compositions), "composition": list(compositions), **columns}
    return Given([piece], split or Recipe(), key, attributes or {})


@dataclass
class Noise:
    """Random vectors. `inputs` stands for input files, a unit for each, and "broken" for a damaged one."""

    scale: float = 1.0
    inputs: tuple = ("a", "b", "c", "d")
    pause: float = 0.0
    made: list = field(default_factory=list)
    name = "noise"

    def plan(self, seed):
        units = [Unit(f"{k:02d}", content, fingerprint=content) for k, content in enumerate(self.inputs)]
        columns = dict.fromkeys(["text", "composition", "vector"], "a test's column")
        return Plan({"scale": self.scale}, units, columns, PROVENANCE, Recipe(leave_out=("red cube",)))

    def rows(self, unit, rng):
        self.made.append(unit.name)
        time.sleep(self.pause)
        if unit.spec == "crash":
            raise RuntimeError("the source crashed")
        if unit.spec == "broken":
            yield LostRows(f"input {unit.name} is cut short")
        texts = DESCRIPTIONS * (1 if unit.spec == "broken" else 4)
        yield Count("inputs read")
        vectors = self.scale * rng.normal(size=(len(texts), 3)) + len(unit.spec)
        yield {"text": texts, "composition": texts, "vector": vectors.astype(np.float32)}


def contents(folder):
    """Every file's bytes, by its path in the folder."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
