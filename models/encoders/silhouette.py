"""From an outline to a silhouette, which leaves out the shadow that the outline takes in.

Colours are arrays of (3, height, width) from 0 to 1.
"""

import numpy as np
from scipy import ndimage
from scipy.linalg import solveh_banded

CLEAR_TINT = 0.08  # an object whose hue is this far from the background's is told by its hue
CLEAR_CONTRAST = 0.5  # failing that, one that is this much darker or brighter is told by that
SMALLEST_PART = 0.03  # as a share of the largest


def trace_silhouette(colours: np.ndarray, outline: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The object's pixels: some are plainly inside or outside, and a random walk decides the rest."""
    region = _enclose(_walled(outline))
    if not region.any():
        return np.ones_like(region)
    inside, outside = _plain_pixels(colours, region, background)
    if not outside.any():
        return region
    parts, _ = ndimage.label(random_walk(colours, inside, outside) > 0.5)
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    return sizes[parts] >= SMALLEST_PART * sizes.max()


def random_walk(colours: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The chance that a walk from each pixel, which shuns changes of colour, ends inside (Grady's method)."""
    height, width = inside.shape
    right, down = np.zeros((2, height, width))
    right[:, :-1] = np.exp(-80 * np.linalg.norm(np.diff(colours, axis=2), axis=0)) + 1e-7
    down[:-1] = np.exp(-80 * np.linalg.norm(np.diff(colours, axis=1), axis=0)) + 1e-7
    pull = 1e3 * (inside | outside)
    bands = np.zeros((width + 1, height * width))  # the grid's Laplacian, from its diagonal down
    bands[0] = (pull + right + down + np.roll(right, 1, axis=1) + np.roll(down, 1, axis=0)).ravel()
    bands[1] -= right.ravel()
    bands[width] -= down.ravel()
    chance = solveh_banded(bands, (pull * inside).ravel(), lower=True, check_finite=False)
    return chance.reshape(height, width)


def _plain_pixels(
    colours: np.ndarray, region: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that are surely object, and those that are surely not."""
    outside = ~ndimage.maximum_filter(region, 3)
    # A shadow is the background made darker, so whatever has another hue is object.
    unit = (background + 0.02) / np.linalg.norm(background + 0.02)
    along = np.einsum("c,chw->hw", unit, colours)
    tint = np.linalg.norm(colours - unit[:, None, None] * along, axis=0) / (along + 0.15)
    contrast = np.linalg.norm(colours - background[:, None, None], axis=0) / (
        np.linalg.norm(background) + 0.15
    )
    for sign, clear in ((tint, CLEAR_TINT), (contrast, CLEAR_CONTRAST)):
        if (typical := np.percentile(sign[region], 85)) > clear:
            inside = region & (sign > 0.6 * typical)
            holes = ndimage.minimum_filter(contrast < 0.15 * np.median(contrast[inside]), 3)
            return inside, (outside | holes) & ~inside
    depth = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    return depth >= 0.5 * depth.max(), outside


def _enclose(outline: np.ndarray) -> np.ndarray:
    """What an outline surrounds, bridging gaps no wider than need be.

    Gaps appear where a grey object is as bright as the floor behind it.
    """
    widest = max(2, round(0.2 * max(outline.shape)))
    distance = ndimage.distance_transform_edt(~np.pad(outline, widest + 2))
    inner = (slice(widest + 2, -widest - 2),) * 2

    def bridged(radius: float) -> np.ndarray:
        filled = ndimage.binary_fill_holes(distance <= radius)
        return (ndimage.distance_transform_edt(filled) > radius)[inner] | outline

    loosest = bridged(widest)
    for radius in (1, widest / 4, widest / 2):
        region = bridged(radius)
        if region.sum() >= 0.75 * loosest.sum():
            return region
    return loosest


def _walled(outline: np.ndarray) -> np.ndarray:
    """Close the outline of an object that the picture's frame cuts."""
    outline = outline.copy()
    for side in (outline[0], outline[-1], outline[:, 0], outline[:, -1]):
        if (touching := np.flatnonzero(side)).size:
            side[touching[0] : touching[-1]] = True
    return outline
