"""Mending a user's surface, so that Cycles shades it as it looks in a modelling program.

`points` is (n, 3), with no two alike, and `triangles` is (m, 3) numbers of points.
"""

import numpy as np

PART_SHIFT = 3e-4  # of an object of radius 1: far below a pixel, far above the rounding of a ray's origin


def repair(points: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each face once, wind neighbours alike, and keep separate parts out of each other's planes.

    Faces that coincide shadow each other and turn black. Neighbours that are wound apart are shaded in
    facets. A surface of one part that has neither fault is returned as it is.
    """
    triangles = _without_second_sides(points, triangles)
    first, second, _, _, opposed = _hinges(triangles)
    # Each triangle is two nodes: as it is (2t) and turned over (2t + 1). Agreeing neighbours are linked.
    ends = np.concatenate([2 * first, 2 * first + 1])
    other_ends = np.concatenate([2 * second + ~opposed, 2 * second + opposed])
    as_given, turned = _components(2 * len(triangles), ends, other_ends).reshape(-1, 2).T
    triangles = np.where((turned < as_given)[:, None], triangles[:, ::-1], triangles)

    part = np.unique(np.minimum(as_given, turned), return_inverse=True)[1]
    shifts = np.random.default_rng(0).uniform(-PART_SHIFT, PART_SHIFT, (part.max() + 1, 3))
    shifts[0] = 0
    corners, numbers = np.unique(part[:, None] * len(points) + triangles, return_inverse=True)
    return points[corners % len(points)] + shifts[corners // len(points)], numbers.reshape(-1, 3)


def _without_second_sides(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Drop degenerate and repeated triangles, and a quadrilateral's cut along its other diagonal."""
    corners = np.sort(triangles, axis=1)
    distinct = np.sort(np.unique(corners, axis=0, return_index=True)[1])
    triangles = triangles[distinct[(np.diff(corners[distinct]) > 0).all(axis=1)]]

    first, second, edge, tips, _ = _hinges(triangles)
    start, along = points[edge[:, 0]], points[edge[:, 1]] - points[edge[:, 0]]
    normal, other = np.cross(along, points[tips[:, 0]] - start), np.cross(points[tips[:, 1]] - start, along)
    lengths = np.linalg.norm(normal, axis=1) * np.linalg.norm(other, axis=1)
    diagonals = np.flatnonzero((normal * other).sum(axis=1) > 0.5 * lengths)  # bent by less than 60°
    diagonals = diagonals[np.argsort(first[diagonals], kind="stable")]  # the file's first side stays
    quadrilaterals = np.sort(np.hstack([edge, tips])[diagonals], axis=1)
    again = np.delete(diagonals, np.unique(quadrilaterals, axis=0, return_index=True)[1])
    return np.delete(triangles, np.concatenate([first[again], second[again]]), axis=0)


def _hinges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The edges that have exactly two triangles.

    For each: the first triangle, the second, its two points, the triangles' other two points, and whether
    the triangles run along it in opposite directions, as those of a consistent surface do.
    """
    starts, stops, tips = (np.roll(triangles, -turn, axis=1).ravel().astype(np.int64) for turn in range(3))
    keys = np.minimum(starts, stops) * (triangles.max() + 1) + np.maximum(starts, stops)
    order = np.argsort(keys, kind="stable")
    _, at, count = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[at[count == 2]], order[at[count == 2] + 1]
    edge, far = np.stack([starts[one], stops[one]], axis=1), np.stack([tips[one], tips[other]], axis=1)
    return one // 3, other // 3, edge, far, starts[one] != starts[other]


def _components(nodes: int, ends: np.ndarray, other_ends: np.ndarray) -> np.ndarray:
    """For each node of a graph, the lowest node that it is connected to."""
    lowest = np.arange(nodes)
    while (lowest[ends] != lowest[other_ends]).any():
        roots = lowest[ends], lowest[other_ends]
        np.minimum.at(lowest, np.maximum(*roots), np.minimum(*roots))
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest
