"""A frame and its boxes as small JPEG pictures."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from leaveout.datagen.errors import require

SIDE = 112
QUALITY = 85


def cut_regions(rgb: np.ndarray, boxes: Iterable[Sequence[float]]) -> tuple[bytes, list[bytes]]:
    """The whole frame, and the inside of each (left, top, right, bottom), stretched to 112 × 112."""
    height, width = rgb.shape[:2]
    regions = [
        _encode(rgb[_span(top, bottom, height), _span(left, right, width)])
        for left, top, right, bottom in boxes
    ]
    return _encode(rgb), regions


def _span(low: float, high: float, length: int) -> slice:
    """Whole pixels, at least one, inside the frame."""
    first = min(max(math.floor(low + 0.5), 0), length - 1)
    return slice(first, min(max(math.floor(high + 0.5), first + 1), length))


def _encode(rgb: np.ndarray) -> bytes:
    cv2 = require("cv2", "epic")
    height, width = rgb.shape[:2]
    shrinks = height > SIDE or width > SIDE
    small = cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    options = [cv2.IMWRITE_JPEG_QUALITY, QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return bytes(cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), options)[1])
