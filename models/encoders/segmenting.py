"""From a picture of several objects on a plain background to each object's pixels, by the pixels alone.

An object is a patch of one hue that the background lacks, or a grey patch much darker or brighter than it.
Two objects of one colour that touch in the picture are taken for one.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from leaveout.models.encoders.cutout import CROP_MARGIN, CROP_SIDE, SEARCH_SIDE, Cutout

MOST_OBJECTS = 8
CLEAR_TINT = 0.15  # a pixel whose colour is this far from any shade of the background is coloured
CLEAR_CONTRAST = 0.22  # a grey pixel that is darker or brighter by this share may be an object's
HUE_STEP = 0.12  # neighbours whose hues differ by more, in radians, belong to different objects
SMALLEST_OBJECT = 5e-4  # as a share of the picture


@dataclass(frozen=True)
class Found:
    """The objects of one picture, largest first."""

    cutouts: list[Cutout]
    feet: np.ndarray  # (objects, 2): the middle of each box's lower edge, as shares of the picture's height


def find_several(image: np.ndarray) -> Found:
    """Find the objects in an RGB picture of (height, width, 3) uint8.

    Where nothing stands out, the whole picture is the one object.
    """
    picture = Image.fromarray(image)
    picture.thumbnail((SEARCH_SIDE, SEARCH_SIDE))
    colours = np.asarray(picture, np.float32) / 255
    background = _background(colours)
    labels = _segment(colours, background)
    if not labels.any():
        labels += 1
    cutouts, feet = [], []
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        box = (columns.start, rows.start, columns.stop, rows.stop)
        behind = background[rows, columns].mean(axis=(0, 1))
        cutouts.append(_cutout(picture, labels == number, box, behind, image.shape[1] / picture.width))
        feet.append(((box[0] + box[2]) / 2, box[3]))
    return Found(cutouts, np.reshape(feet, (-1, 2)) / picture.height)


def _background(colours: np.ndarray) -> np.ndarray:
    """A smooth surface through each channel, fitted again and again without the pixels that fit worst."""
    height, width, _ = colours.shape
    down = np.polynomial.legendre.legvander(np.linspace(-1, 1, height), 4)
    across = np.polynomial.legendre.legvander(np.linspace(-1, 1, width), 2)
    basis = np.einsum("yi,xj->yxij", down[::4], across[::4]).reshape(-1, 15)
    sample = colours[::4, ::4].reshape(-1, 3)
    fitted = np.median(sample, axis=0)
    for _ in range(3):
        error = abs(sample - fitted).max(axis=1)
        plain = error <= 4 * np.median(error) + 0.01
        weights = np.linalg.lstsq(basis[plain], sample[plain], rcond=None)[0]
        fitted = basis @ weights
    return np.einsum("yi,xj,ijc->yxc", down, across, weights.reshape(5, 3, 3), optimize=True).clip(0, 1)


def _segment(colours: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Each pixel's object, from 1 for the largest, or 0."""
    # A shadow is the background made darker, so it has no tint.
    relative = (colours + 0.05) / (background + 0.05)
    brightness = relative.mean(axis=2)
    chroma = relative - brightness[..., None]
    strength = np.linalg.norm(chroma, axis=2)
    coloured = strength > CLEAR_TINT * (brightness + 1)
    beside_colour = ndimage.binary_dilation(coloured)
    grey = ndimage.binary_fill_holes(abs(brightness - 1) > CLEAR_CONTRAST) & ~beside_colour
    grey = ndimage.binary_opening(grey, iterations=max(1, round(len(colours) / 60)))  # thin ones are shadows

    hue = np.where(coloured[..., None], chroma / (strength[..., None] + 1e-6), 0)
    patches = _patches(hue, coloured | grey)
    cores = np.bincount(patches[ndimage.minimum_filter(patches, 2) == ndimage.maximum_filter(patches, 2)])
    cores[0] = 0
    kept = np.argsort(-cores, kind="stable")[:MOST_OBJECTS]
    kept = kept[cores[kept] >= max(4, SMALLEST_OBJECT * patches.size)]
    labels = np.zeros(patches.shape, np.int32)
    for number, patch in enumerate(kept, 1):
        labels[ndimage.binary_fill_holes(patches == patch) & (labels == 0)] = number  # holes are highlights
    return np.unique(np.append(labels, 0), return_inverse=True)[1][:-1].reshape(labels.shape)


def _patches(hue: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Number, from 1, the connected sets of `inside` pixels in which neighbours have much the same hue."""
    count = np.count_nonzero(inside)
    number = np.zeros(inside.shape, int)
    number[inside] = np.arange(count)
    links = []
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        linked = inside[one] & inside[other]
        alike = np.linalg.norm(hue[one][linked] - hue[other][linked], axis=1) < HUE_STEP
        links.append(np.stack([number[one][linked][alike], number[other][linked][alike]]))
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    number[inside] = 1 + connected_components(graph, directed=False)[1]
    return number


def _cutout(
    picture: Image.Image,
    mask: np.ndarray,
    box: tuple[int, int, int, int],
    background: np.ndarray,
    scale: float,
) -> Cutout:
    """One object's crop and silhouette. `scale` takes the picture's pixels to those of the user's image."""
    left, top, right, bottom = box
    x, y, side = (left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top)
    reach = CROP_MARGIN * side / 2

    def cropped(whole: Image.Image) -> np.ndarray:
        square = (x - reach, y - reach, x + reach, y + reach)
        return np.asarray(
            whole.transform((CROP_SIDE, CROP_SIDE), Image.Transform.EXTENT, square, Image.Resampling.BILINEAR)
        )

    return Cutout(
        box=(left * scale, top * scale, right * scale, bottom * scale),
        crop=cropped(picture),
        silhouette=cropped(Image.fromarray(mask.astype(np.float32))),
        background=background,
        extent=side / max(picture.size),
        place=(x / picture.width, y / picture.height),
        found=True,
    )
