"""Pixels: reading Cycles' output, and laying the sharp render over the coarse one."""

import functools
import itertools
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of pixels that is rendered at once. `start` and `stop` are (x, y)."""

    start: np.ndarray
    stop: np.ndarray
    margin: float | None = None  # the pixels between its objects and its edge; None for the whole frame
    objects: int = 1  # how many it was made for

    @property
    def area(self) -> int:
        return int((self.stop - self.start).prod())


def windows_around(outlines: list[np.ndarray], margin: float) -> list[Window]:
    """Cover each object's (n, 2) pixel coordinates. Two windows become one where that saves pixels."""
    windows = []
    for outline in outlines:
        start, stop = np.floor(outline.min(axis=0) - margin), np.ceil(outline.max(axis=0) + margin)
        windows.append(Window(start.astype(int), stop.astype(int), margin))
    while True:
        for a, b in itertools.combinations(windows, 2):
            both = Window(
                np.minimum(a.start, b.start), np.maximum(a.stop, b.stop), margin, a.objects + b.objects
            )
            if both.area <= a.area + b.area:
                windows = [window for window in windows if window not in (a, b)] + [both]
                break
        else:
            return windows


def read_exr(path: Path) -> dict[str, np.ndarray]:
    """Read the channels of an uncompressed float32 OpenEXR file. bpy has no access to a render's passes."""
    data, at, header = path.read_bytes(), 8, {}
    while data[at]:
        name, kind, _ = data[at : at + 128].split(b"\0", 2)
        at += len(name) + len(kind) + 6
        (size,) = struct.unpack_from("<i", data, at - 4)
        header[name], at = data[at : at + size], at + size
    names, listing = [], header[b"channels"]
    while listing[0]:
        name, listing = listing.split(b"\0", 1)
        names.append(name.decode())
        listing = listing[16:]
    left, top, right, bottom = struct.unpack("<4i", header[b"dataWindow"])
    width, height = right - left + 1, bottom - top + 1
    # After a table of offsets, each line is its number, its length, and then one channel after another.
    lines = np.frombuffer(data, "<f4", offset=at + 1 + 8 * height).reshape(height, -1)[:, 2:]
    return dict(zip(names, lines.reshape(height, len(names), width).swapaxes(0, 1), strict=True))


def resample(image: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Interpolate (h, w, 3) on a grid, by Catmull-Rom. Pixel centres are whole; keep two from the edges."""
    for places in (xs, ys):
        image = image.swapaxes(0, 1)
        first = np.floor(places).astype(int) - 1
        t = (places % 1).astype(np.float32)[:, None, None]
        weights = (t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2, t * ((4 - 3 * t) * t + 1), t * t * (t - 1))
        taps = (image[first + tap] * (weight / 2) for tap, weight in enumerate(weights))
        image = functools.reduce(np.add, taps)
    return image


def feather(rows: int, columns: int, margin: float) -> np.ndarray:
    """(rows, columns, 1) weights that rise smoothly to 1 within `margin` pixels of the edges.

    The outermost pixels get none, because the denoiser stains them.
    """

    def ramp(size: int) -> np.ndarray:
        inward = size / 2 - abs(np.arange(size, dtype=np.float32) + 0.5 - size / 2)
        t = np.clip((inward - 1.5) / (0.5 * margin), 0, 1)
        return t * t * (3 - 2 * t)

    return ramp(rows)[:, None, None] * ramp(columns)[:, None]


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Encode linear light as sRGB from 0 to 255: Blender's Standard view, since its default shifts hues."""
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(rgb: tuple[int, int, int]) -> list[float]:
    """Decode an sRGB colour to linear light from 0 to 1."""
    return [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in rgb]
