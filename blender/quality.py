"""How much work goes into an image.

The object covers about 3% of the frame. The rest is floor and soft shadow, which need few pixels, so an
image is a stack of Cycles renders of the same scene, each smaller and finer than the one below it. The
lowest holds the whole frame with the object in it: wherever the lights are, no shadow can be cut off.
With several objects, the upper layers have a window around each. Every window traces the whole scene, so
the objects shade and reflect one another.
"""

from dataclasses import dataclass, replace

CPU = "the CPU"  # the device's name where no GPU renders


@dataclass(frozen=True)
class Layer:
    """One Cycles render. Lengths are in frame heights, so that they suit any resolution."""

    samples: int  # a pixel
    denoiser: str | None  # OpenImageDenoise's quality: FAST, BALANCED or HIGH
    rows: int | None = None  # pixels to a frame height; None is the image's own resolution
    margin: float | None = None  # covered around the object's box; None is the whole frame
    noise: float | None = None  # a pixel stops sampling below this, so edges and highlights get the most

    def noise_for(self, area: float) -> float:
        """The threshold for a window of this area: lower for a small object, which is mostly edge."""
        return (self.noise or 0) * min(max(area / 0.05, 0.7), 3)


Quality = tuple[Layer, ...]

QUALITIES: dict[str, Quality] = {
    "draft": (
        Layer(4, "FAST", rows=20),
        Layer(4, "FAST", rows=80, margin=0.1),
        Layer(4, "FAST", margin=0.03),
    ),
    "standard": (
        Layer(16, "FAST", rows=30),
        Layer(8, "BALANCED", rows=120, margin=0.13),
        Layer(128, "BALANCED", margin=0.025, noise=0.03),
    ),
    "reference": (Layer(512, "HIGH"),),
}
MASK_ONLY: Quality = (Layer(1, None, margin=0.0),)  # the same mask as any other, with an image of no use


def quality_for(name: str, objects: int) -> Quality:
    """Several objects' shadows cover much of the frame, so `standard` spends less on each of their pixels."""
    if name == "standard" and objects > 1:
        frame, shadows, boxes = QUALITIES[name]
        return frame, replace(shadows, denoiser="FAST", rows=105), boxes
    return QUALITIES[name]
