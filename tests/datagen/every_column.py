"""A small source with every kind of column and with awkward text, for the tests of previews and exports."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from leaveout.datagen import Plan, Provenance, Recipe, Unit

COMPOSITIONS = ["<b>=1+1 cube", "=1+1 cône", "=1+1 cube", r"$\nope{$ cône", r"$\nope{$ cube"]
HELD_OUT = "=1+1 cube"
SIZE = 30


def jpeg(value):
    file = io.BytesIO()
    Image.new("RGB", (16, 16), (value, 100, 100)).save(file, "JPEG")
    return file.getvalue()


@dataclass
class EveryColumn:
    only: tuple = ()
    name = "every-column"

    def made(self):
        rng = np.random.default_rng(0)
        compositions = [COMPOSITIONS[i % len(COMPOSITIONS)] for i in range(SIZE)]
        rows = {
            "vector": rng.normal(size=(SIZE, 2)).astype(np.float32),
            "image": rng.integers(0, 256, (SIZE, 6, 8, 3), np.uint8),
            "mask": rng.integers(0, 2, (SIZE, 6, 8), np.uint8),
            "box": np.tile(np.float32([1, 2, 7, 5]), (SIZE, 1)),
            "time": rng.normal(size=SIZE),
            "frame": [jpeg(i) for i in range(SIZE)],
            "frame_size": np.tile([1920, 1080], (SIZE, 1)),
            "regions": [[jpeg(i + k) for k in range(i % 3)] for i in range(SIZE)],
            "boxes": [np.tile(np.float32([960, 100, 1500, 400]), (i % 3, 1)) for i in range(SIZE)],
            "mentions": [np.arange(i % 4) for i in range(SIZE)],
        }
        kept = {name: values for name, values in rows.items() if name in self.only or not self.only}
        return {"text": [f'{words}, "said"' for words in compositions], "composition": compositions, **kept}

    def plan(self, seed):
        return Plan(
            settings={},
            units=[Unit("all")],
            columns=dict.fromkeys(self.made(), ""),
            provenance=Provenance("synthetic", "Random values."),
            split=Recipe(leave_out=(HELD_OUT,), val=0.2, test=0.2),
            dimensions=("-x", "$y$") if "vector" in self.made() else (),
        )

    def rows(self, unit, rng):
        yield self.made()
