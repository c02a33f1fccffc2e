import numpy as np
import pytest
from PIL import Image, ImageDraw

import datagen

COLOURS = {"red": (200, 30, 30), "green": (30, 150, 40), "blue": (40, 70, 210)}


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return datagen.generate(datagen.Toy(n=1800), tmp_path_factory.mktemp("data") / "toy é")


@pytest.fixture(scope="session")
def rotated(tmp_path_factory):
    return datagen.generate(datagen.Toy(n=1800, rotate=45), tmp_path_factory.mktemp("data") / "rotated")


@pytest.fixture(scope="session")
def drawings(tmp_path_factory):
    """A folder of drawn shapes, and its data set."""
    folder, rng = tmp_path_factory.mktemp("drawings") / "pictures", np.random.default_rng(0)
    for name, colour in COLOURS.items():
        for shape, sides in {"triangle": 3, "square": 4, "disc": 40}.items():
            (folder / f"{name} {shape}").mkdir(parents=True)
            for number in range(8):
                image = Image.new("RGB", (48, 48), (128, 128, 128))
                circle = (*rng.integers(20, 28, 2).tolist(), int(rng.integers(10, 15)))
                ImageDraw.Draw(image).regular_polygon(circle, sides, fill=colour)
                image.save(folder / f"{name} {shape}" / f"{number}.png")
    left_out = ["red square", "green disc", "blue triangle"]
    return folder, datagen.generate(datagen.Images(folder), folder.parent / "data", leave_out=left_out)
