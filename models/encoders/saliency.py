"""V1 saliency (eq. 4 of the IDE paper), and the search for the one object that it outlines.

Colours are arrays of (3, height, width) from 0 to 1.
"""

import numpy as np
from scipy import ndimage

BASE_RATE = 8.0  # B: with eight neighbours, an even patch then has saliency 0
RIDGE_WIDTH = 7  # pixels; a wider swell of saliency is shading, or the soft rim of a shadow
FAINTEST_EDGE = 0.06  # about two grey levels a pixel


def saliency_map(colours: np.ndarray) -> np.ndarray:
    """The base rate, less the suppression by whichever of its eight neighbours are alike (eq. 4)."""
    _, height, width = colours.shape
    padded = np.pad(colours, ((0, 0), (1, 1), (1, 1)), mode="edge")
    saliency = np.full((height, width), BASE_RATE, np.float32)
    for down, right in np.ndindex(3, 3):
        if (down, right) != (1, 1):
            difference = colours - padded[:, down : down + height, right : right + width]
            saliency -= 1 - np.sqrt(np.einsum("chw,chw->hw", difference, difference))
    return saliency


def find_outline(colours: np.ndarray) -> np.ndarray:
    """The pixels of the most salient group of sharp edges; none in a picture without edges."""
    saliency = saliency_map(ndimage.gaussian_filter(colours, (0, 0.6, 0.6), radius=1))
    ridges = saliency - ndimage.grey_opening(saliency, size=RIDGE_WIDTH)
    noise = float(np.median(ridges[::3, ::3]))
    place = max(0, ridges.size - 40)
    peak = float(np.partition(ridges, place, axis=None)[place])  # not the very highest, which may be a speck
    edges = ridges > max(FAINTEST_EDGE, 6 * noise, 0.1 * peak)
    if not edges.any():
        return edges
    reach = 2 * max(1, round(0.015 * max(edges.shape))) + 1
    groups, _ = ndimage.label(ndimage.maximum_filter(edges, reach))
    # The rim of a photo often shows the edge of a card or a table, so saliency counts less there.
    weight = np.outer(*(_away_from_ends(length) for length in edges.shape))
    scores = np.bincount(groups[edges], (weight * ridges**2)[edges])
    return edges & _with_neighbours(groups, scores)


def _with_neighbours(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The best group, and strong ones near it: where a grey object matches the floor, its outline breaks."""
    best = groups == scores.argmax()
    rows, columns = np.nonzero(best)
    reach = max(np.ptp(rows), np.ptp(columns)) // 2
    near = np.s_[
        max(0, rows.min() - reach) : rows.max() + reach + 1,
        max(0, columns.min() - reach) : columns.max() + reach + 1,
    ]
    within = np.bincount(groups[near].ravel(), minlength=len(scores)) / np.bincount(groups.ravel()).clip(1)
    return ((within > 0.7) & (scores > 0.05 * scores.max()))[groups]


def _away_from_ends(length: int) -> np.ndarray:
    place = (np.arange(length) + 0.5) / length
    return np.minimum(1, 10 * np.minimum(place, 1 - place)) ** 2
