"""A decoded frame as a player shows it: upright, the right way round, and in sRGB."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

PAST_THE_END = 0.25  # seconds for which the last frame still stands: labels overrun by a few frames

_PQ, _HLG = 16, 18  # the transfer functions of HDR, by their numbers in ITU-T H.273
_BT2020 = 9  # its primaries
_BT2020_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_WHITE = 203  # cd/m²: what a sheet of paper gives in HDR
_KNEE = 0.6  # of white; brighter light is compressed, so that highlights keep their detail


@dataclass(frozen=True)
class Frame:
    """A decoded picture, and its own time in seconds."""

    time: float
    rgb: np.ndarray


@dataclass(frozen=True)
class Damage:
    """Why a frame cannot be had, as the end of a sentence about its file."""

    cause: str


CUT_SHORT = Damage("is cut short or damaged")
ENDS_EARLY = Damage("ends before its annotations do")
UNDECODABLE = Damage("has frames that do not decode")


@dataclass(frozen=True)
class Orientation:
    """One of the eight ways in which a display matrix turns or mirrors the stored picture."""

    transposed: bool = False
    x_step: int = 1  # -1 mirrors, after any transposition
    y_step: int = 1

    @classmethod
    def of(cls, frame: Any) -> "Orientation":
        """From a PyAV frame. Only the frames of a container's own codec carry its matrix."""
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3).tolist()
        if abs(b) > abs(a):
            return cls(True, _sign(c), _sign(b))
        return cls(False, _sign(a), _sign(d))


def shown_picture(frame: Any, orientation: Orientation) -> np.ndarray:
    """A PyAV frame as uint8 of (height, width, RGB)."""
    rgb: np.ndarray = _tone_map(frame) if frame.color_trc in (_PQ, _HLG) else frame.to_ndarray(format="rgb24")
    if orientation.transposed:
        rgb = rgb.swapaxes(0, 1)
    return rgb[:: orientation.y_step, :: orientation.x_step]


def latest_stamp(stream: Any, time: float) -> int:
    """The highest time stamp that is on screen `time` seconds after the first frame, whose stamp counts as 0.

    A frame that is due within half a tick of the 60 Hz clock is on screen, and a tie goes to the later one.
    """
    slack = 0.5 / max(60.0, float(stream.average_rate or 0)) + 1e-4
    return int((time + slack) / stream.time_base)


def _sign(entry: int) -> int:
    return -1 if entry < 0 else 1


def _tone_map(frame: Any) -> np.ndarray:
    """HDR to sRGB. FFmpeg's scaler can do this too, but first spends seconds on a table for each video."""
    light = _light_of_code(frame.color_trc)[frame.to_ndarray(format="rgb48le")]
    if frame.color_trc == _HLG:  # its codes give the scene's light; this is a display of 1,000 cd/m²
        light *= 1000 * (light @ _BT2020_LUMINANCE)[..., None] ** 0.2
    if frame.color_primaries == _BT2020:
        light = light @ _BT2020_TO_SRGB.T
    light = np.maximum(light / _WHITE, 0)

    # All three channels are scaled alike, which keeps the hue.
    brightest = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    excess = (brightest - _KNEE) / (1 - _KNEE)
    light *= (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / brightest

    srgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * srgb), np.uint8)


@cache
def _light_of_code(transfer: int) -> np.ndarray:
    """For each 16-bit code, by ITU-R BT.2100: cd/m² for PQ, and the scene's light from 0 to 1 for HLG."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.asarray(light, np.float32)
