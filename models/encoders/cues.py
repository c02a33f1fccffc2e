"""Fixed measurements of an object, each as blind as can be to what the others measure."""

import numpy as np
from scipy import ndimage

from leaveout.models.encoders.cutout import CROP_SIDE, Cutout

CUES = ("colour", "raw colour", "silhouette", "edges", "surface", "size")
ORIENTATIONS = 8
CELLS = 4  # along each side of the crop


def measure_cues(cutout: Cutout) -> dict[str, np.ndarray]:
    """Each of `CUES` as a vector."""
    colours = cutout.crop / 255
    core = ndimage.minimum_filter(cutout.silhouette, 3) > 0.7
    if core.sum() < 8:  # a thin stroke has no inside
        core = cutout.silhouette >= 0.7 * cutout.silhouette.max()
    # Against its own median, the strongest channel is shaded alike whatever the object's colour.
    brightness = colours.max(axis=2)
    shading = brightness / (np.median(brightness[core]) + 0.02)
    paint = colours[core].mean(axis=0) + 0.02
    return {
        "colour": _hue(paint / (cutout.background + 0.02)),  # for a tinted light
        "raw colour": _hue(paint),  # for a tinted background
        "silhouette": cutout.silhouette.reshape(CROP_SIDE // 2, 2, -1, 2).mean(axis=(1, 3)).ravel(),
        "edges": _edges(shading, cutout.silhouette, core),
        "surface": _surface(shading, core),
        "size": np.array([np.log(cutout.extent), *cutout.place]),  # the place tells the distance
    }


def _hue(colour: np.ndarray) -> np.ndarray:
    """Chromaticity, with just enough of brightness to tell black, grey and white apart."""
    return np.append(colour / colour.sum(), 0.1 * np.log(colour.max()))


def _edges(shading: np.ndarray, silhouette: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Histograms of the direction of edges, in each cell. The outline counts the same on any background."""
    down, right = np.where(core, np.gradient(shading), np.gradient(silhouette))
    turn = np.arctan2(down, right)[..., None] - np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    votes = np.minimum(np.hypot(down, right), 0.2)[..., None] * (np.cos(turn) ** 2) ** 8  # (y, x, direction)
    centres = (np.arange(CELLS) + 0.5) * CROP_SIDE / CELLS - 0.5
    pool = np.maximum(0, 1 - abs(np.arange(CROP_SIDE) - centres[:, None]) * CELLS / CROP_SIDE)
    histograms = np.tensordot(pool, pool @ votes, 1).ravel()
    return np.sqrt(histograms / (histograms.sum() + 1e-9))


def _surface(shading: np.ndarray, core: np.ndarray) -> np.ndarray:
    """How far shades and highlights reach, and how abruptly: gloss and texture, wherever they lie."""
    reach = np.percentile(shading[core], (2, 10, 25, 75, 90, 98, 100))
    abruptness = np.percentile(abs(ndimage.laplace(shading))[core], (25, 50, 75, 95))
    return np.concatenate([np.log(reach + 0.05), 0.5 * np.log(abruptness + 0.02)])
