"""Where several objects stand: apart, in view, and with the first two clearly in their relation."""

import math
from collections.abc import Sequence

import numpy as np

from leaveout.blender.shot import LENS_MM, SENSOR_HEIGHT_MM, Point, in_view, project

REACH = 3.0  # the farthest that x and y go from 0, as in CLEVR
GAP = 0.25  # the least floor between two objects, as in CLEVR
DEPTH_MARGIN = 0.5  # the least that the back of the object in front is nearer than the front of the other
_TRIES_AN_OBJECT = 40

Place = tuple[float, float]


def try_layout(
    sizes: Sequence[float], relation: str, camera: Point, frame: tuple[int, int], rng: np.random.Generator
) -> list[Place] | None:
    """Draw an (x, y) for each object, or return None if the earlier ones leave no room for the next."""
    places: list[Place] = []
    for size in sizes:
        for _ in range(_TRIES_AN_OBJECT):
            x, y = rng.uniform(-REACH, REACH, 2).tolist()
            gaps = [math.dist((x, y), at) - size - other for at, other in zip(places, sizes, strict=False)]
            if min(gaps, default=GAP) >= GAP and in_view(x, y, size, camera, *frame):
                places.append((x, y))
                break
        else:
            return None
        # Both are drawn again, so that the first object's place says no more than the second's.
        if len(places) == 2 and relation and not _clearly(relation, places, sizes, camera):
            return None
    return places


def foot_pixels(places: Sequence[Place], camera: Point, frame: tuple[int, int]) -> np.ndarray:
    """(objects, 2): the pixel coordinates of the point of the floor under each object's centre."""
    return project(np.array([(x, y, 0) for x, y in places]), camera, *frame)


def _clearly(relation: str, places: Sequence[Place], sizes: Sequence[float], camera: Point) -> bool:
    """Whether the whole of the first object is left of, or nearer than, the whole of the second."""
    points = np.array([(x, y, 0) for x, y in places])
    if relation == "in front of":
        nearness = (points[:, :2] * camera[:2]).sum(axis=1) / math.hypot(*camera[:2])
        return bool(nearness[0] - nearness[1] >= sizes[0] + sizes[1] + DEPTH_MARGIN)
    across = project(points, camera, 1, 1)[:, 0]  # in frame heights
    radii = np.array(sizes[:2]) / np.linalg.norm(points - camera, axis=1) * LENS_MM / SENSOR_HEIGHT_MM
    return bool(across[1] - across[0] >= 1.2 * radii.sum())  # a tall object leans outward in perspective
