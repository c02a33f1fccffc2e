"""What all images of a data set share, be they of one object or of several."""

from dataclasses import dataclass

import numpy as np

from leaveout.blender.shot import CAMERA, LIGHTS, Point
from leaveout.datagen.sources.blender.world import World

CAMERA_COLUMNS = {
    "camera": "the camera's (x, y, z), in scene units; it faces the origin",
    "lights": "for the key, fill and back light, an (x, y, z) on its line to the origin",
}


@dataclass(frozen=True)
class Studio:
    """The options of `Blender` that decide a shot, read and checked."""

    world: World
    frame: tuple[int, int]  # width and height
    rotation: float
    camera_jitter: float
    light_jitter: float

    def camera_and_lights(self, rng: np.random.Generator) -> tuple[Point, tuple[Point, ...]]:
        """CLEVR's camera and lights, with each coordinate moved by up to its jitter."""
        camera = CAMERA + rng.uniform(-1, 1, 3) * self.camera_jitter
        lights = LIGHTS + rng.uniform(-1, 1, (3, 3)) * self.light_jitter
        return tuple(camera.tolist()), tuple(map(tuple, lights.tolist()))


def box_of(mask: np.ndarray) -> tuple[int, int, int, int]:
    """A mask's (left, top, right, bottom), or zeros if it is empty."""
    ys, xs = np.nonzero(mask)
    if not len(xs):
        return 0, 0, 0, 0
    return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1
