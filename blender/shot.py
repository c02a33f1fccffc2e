"""What one image shows, as plain data, and where that falls in the frame."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

Point = tuple[float, float, float]

# CLEVR's camera, and its key, fill and back lights. All face the origin; z is up and the floor is z = 0.
CAMERA: Point = (7.481, -6.508, 5.344)
LIGHTS: tuple[Point, ...] = ((6.447, -2.905, 4.258), (-4.671, -4.014, 3.011), (-1.169, 2.646, 5.816))
LENS_MM = 35.0
SENSOR_HEIGHT_MM = 24.0  # the height is fixed, so that no frame's shape brings the horizon into view


@dataclass(frozen=True)
class SceneObject:
    """One object on the floor."""

    shape: str
    rgb: tuple[int, int, int]  # sRGB, 0 to 255
    material: str = "rubber"
    size: float = 0.7  # half of the shape's extent, in scene units
    x: float = 0.0
    y: float = 0.0
    rotation: float = 0.0  # degrees about the vertical


@dataclass(frozen=True)
class Shot(SceneObject):
    """One image: its first object, the camera, the lights and any other objects."""

    camera: Point = CAMERA
    lights: tuple[Point, ...] = LIGHTS
    seed: int = 0  # of the path tracer
    others: tuple[SceneObject, ...] = ()

    @classmethod
    def of(cls, objects: Sequence[SceneObject], camera: Point, lights: tuple[Point, ...], seed: int) -> Shot:
        """The shot of one or more objects."""
        first = {field.name: getattr(objects[0], field.name) for field in fields(SceneObject)}
        return cls(**first, camera=camera, lights=lights, seed=seed, others=tuple(objects[1:]))

    @property
    def objects(self) -> tuple[SceneObject, ...]:
        """All objects, in the order of their numbers in the mask, which start at 1."""
        return (self, *self.others)


def project(points: np.ndarray, camera: Point, width: int, height: int) -> np.ndarray:
    """Map (n, 3) points of the scene to (n, 2) pixel coordinates, from the top left corner."""
    forward = -np.array(camera) / np.linalg.norm(camera)
    right = np.array([forward[1], -forward[0], 0.0]) / np.hypot(forward[0], forward[1])
    down = np.cross(forward, right)
    # Not a matrix product: its last bits would depend on the BLAS library's threads.
    seen = ((points - camera)[:, None] * np.stack([right, down, forward])).sum(axis=2)
    return seen[:, :2] / seen[:, 2:] * (height * LENS_MM / SENSOR_HEIGHT_MM) + (width / 2, height / 2)


def in_view(x: float, y: float, size: float, camera: Point, width: int, height: int) -> bool:
    """Whether every shape of this size, however it is turned, lies wholly inside the frame."""
    corners = np.array(list(itertools.product((-1, 1), (-1, 1), (0, 2)))) * size + (x, y, 0)
    pixels = project(corners, camera, width, height)
    return bool((pixels > 1).all() and (pixels < (width - 1, height - 1)).all())
