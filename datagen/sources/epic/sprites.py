"""The synthetic kitchen's foods and tools, as coloured polygons in a square from -1 to 1 (y points down)."""

import numpy as np

Colour = tuple[int, int, int]
Sprite = list[tuple[Colour, np.ndarray]]

_LEAF, _STEM, _WOOD = (60, 140, 50), (90, 70, 40), (165, 115, 60)
_STEEL, _DARK, _WHITE, _WATER = (195, 200, 210), (40, 40, 45), (245, 245, 240), (90, 160, 235)
SKIN = (215, 165, 130)


def oval(x: float, y: float, rx: float, ry: float | None = None) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    return np.stack([x + rx * np.cos(angles), y + (ry or rx) * np.sin(angles)], axis=1)


def bar(x0: float, y0: float, x1: float, y1: float, half_width: float) -> np.ndarray:
    ends = np.array([[x0, y0], [x1, y1]])
    across = np.array([y0 - y1, x1 - x0]) * half_width / np.hypot(x1 - x0, y1 - y0)
    return np.concatenate([ends + across, ends[::-1] - across])


def _shape(*xy: float) -> np.ndarray:
    return np.reshape(xy, (-1, 2))


FOODS: dict[str, Sprite] = {
    "apple": [
        ((150, 195, 60), oval(-0.2, 0.1, 0.55, 0.68)),
        ((150, 195, 60), oval(0.2, 0.1, 0.55, 0.68)),
        (_STEM, bar(0, -0.45, 0.12, -0.9, 0.05)),
    ],
    "aubergine": [
        ((80, 35, 105), oval(0.35, 0, 0.62, 0.45)),
        ((80, 35, 105), oval(-0.25, 0, 0.55, 0.3)),
        (_LEAF, _shape(-1, 0, -0.55, -0.3, -0.65, 0, -0.55, 0.3)),
    ],
    "broccoli": [
        ((150, 190, 110), bar(0, 0, 0, 0.9, 0.17)),
        *[((35, 105, 45), oval(x, y, 0.37)) for x, y in ((-0.5, -0.15), (0.5, -0.15), (0, -0.5), (0, -0.1))],
    ],
    "carrot": [
        *[(_LEAF, bar(-0.6, 0, -1, y, 0.06)) for y in (-0.3, 0, 0.3)],
        ((235, 120, 25), _shape(-0.65, -0.28, 1, 0, -0.65, 0.28)),
    ],
    "cucumber": [
        ((45, 110, 50), oval(0, 0, 1, 0.28)),
        *[((125, 180, 95), bar(-0.7, y, 0.7, y, 0.025)) for y in (-0.1, 0.1)],
    ],
    "egg": [((240, 228, 205), oval(0, 0.1, 0.55, 0.6)), ((240, 228, 205), oval(0, -0.1, 0.47, 0.65))],
    "lemon": [
        ((240, 215, 45), oval(0, 0, 0.72, 0.52)),
        ((240, 215, 45), _shape(-0.95, 0, 0, -0.45, 0.95, 0, 0, 0.45)),
    ],
    "mushroom": [
        ((230, 220, 200), bar(0, 0, 0, 0.8, 0.22)),
        ((145, 105, 75), oval(0, 0.05, 0.85, 0.75)[[*range(10, 20), 0]]),
    ],
    "onion": [
        ((165, 60, 110), _shape(-0.35, -0.4, 0, -0.95, 0.35, -0.4)),
        *[
            ((165, 60, 110) if i % 2 else (220, 160, 190), oval(0, 0.1, 0.84 - 0.14 * i, 0.66))
            for i in range(1, 6)
        ],
    ],
    "pepper": [
        (_LEAF, bar(0, -0.5, -0.15, -0.95, 0.09)),
        *[((215 + 12 * i, 150 + 14 * i, 20), oval(x, 0.1, 0.34, 0.72)) for i, x in enumerate((-0.4, 0.4, 0))],
    ],
    "potato": [
        ((185, 145, 85), oval(0, 0, 0.85, 0.58)),
        *[(_STEM, oval(x, y, 0.06)) for x, y in ((-0.45, -0.1), (0.05, 0.25), (0.2, -0.25), (0.55, 0.1))],
    ],
    "tomato": [
        ((210, 40, 30), oval(0, 0, 0.75, 0.68)),
        *[
            (_LEAF, bar(0, -0.4, x, y, 0.05))
            for x, y in ((-0.35, -0.5), (0.35, -0.5), (-0.2, -0.15), (0.2, -0.15))
        ],
    ],
}

TOOLS: dict[str, Sprite] = {  # by the verb that each one shows
    "cut": [
        (_STEEL, _shape(-0.3, -0.22, 1, -0.22, 0.7, 0.12, 0.3, 0.24, -0.3, 0.24)),
        (_DARK, bar(-1, -0.1, -0.3, -0.1, 0.12)),
    ],
    "dry": [
        (_WHITE, bar(-0.8, 0, 0.8, 0, 0.7)),
        *[((205, 60, 70), bar(x, -0.7, x, 0.7, 0.07)) for x in (-0.5, 0, 0.5)],
        *[((205, 60, 70), bar(-0.8, y, 0.8, y, 0.07)) for y in (-0.35, 0.35)],
    ],
    "fry": [
        (_DARK, bar(0.2, 0, 1, 0, 0.09)),
        (_DARK, oval(-0.3, 0, 0.7)),
        ((85, 85, 90), oval(-0.3, 0, 0.55)),
    ],
    "grate": [
        (_DARK, bar(-0.3, -0.85, 0.3, -0.85, 0.1)),
        (_STEEL, _shape(-0.4, -0.75, 0.4, -0.75, 0.65, 0.9, -0.65, 0.9)),
        *[(_DARK, oval(x, y, 0.07)) for x in (-0.27, 0, 0.27) for y in (-0.4, -0.05, 0.3, 0.65)],
    ],
    "mash": [
        (_WOOD, bar(0, -1, 0, -0.2, 0.11)),
        *[(_STEEL, bar(0, -0.25, x, 0.7, 0.05)) for x in (-0.6, -0.2, 0.2, 0.6)],
        (_STEEL, bar(-0.7, 0.75, 0.7, 0.75, 0.1)),
    ],
    "season": [
        (_WHITE, _shape(-0.3, -0.4, 0.3, -0.4, 0.45, 0.9, -0.45, 0.9)),
        (_DARK, oval(0, -0.45, 0.34, 0.22)),
        *[(_WHITE, oval(x, y, 0.05)) for x, y in ((-0.4, -0.85), (-0.15, -0.95), (0.15, -0.8), (0.4, -0.95))],
    ],
    "stir": [
        (_WOOD, bar(-1, 0, 0.4, 0, 0.09)),
        (_WOOD, oval(0.55, 0, 0.45, 0.33)),
        (_STEM, oval(0.58, 0, 0.3, 0.2)),
    ],
    "take": [
        (SKIN, oval(0, 0.4, 0.48, 0.55)),
        *[
            (SKIN, bar(x / 2, 0.2, x, y, 0.1))
            for x, y in ((-0.55, -0.7), (-0.2, -0.9), (0.2, -0.9), (0.55, -0.7))
        ],
        (SKIN, bar(-0.3, 0.6, -0.9, 0.05, 0.11)),
    ],
    "wash": [
        (_WATER, _shape(0.1, -0.5, 0.4, -0.5, 0.6, 0.75, -0.1, 0.75)),
        (_STEEL, bar(-0.9, -0.75, 0.4, -0.75, 0.14)),
        (_STEEL, bar(0.25, -0.8, 0.25, -0.4, 0.17)),
        *[((190, 225, 250), oval(x, 0.8, 0.18)) for x in (-0.25, 0.1, 0.45, 0.75)],
    ],
    "weigh": [
        ((60, 165, 160), _shape(-0.55, -0.45, 0.55, -0.45, 0.7, 0.85, -0.7, 0.85)),
        (_STEEL, bar(-0.9, -0.6, 0.9, -0.6, 0.1)),
        (_WHITE, oval(0, 0.22, 0.42)),
        (_DARK, bar(0, 0.22, 0.22, -0.08, 0.04)),
    ],
}
