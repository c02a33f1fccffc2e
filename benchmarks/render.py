"""A `standard` render beside the same scene by CLEVR's and Kubric's recipes, and against `reference`."""

import statistics
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation, uniform_filter

from benchmarks.result import Result
from leaveout.blender.quality import QUALITIES, Layer, Quality, quality_for
from leaveout.blender.shot import Shot
from leaveout.datagen.sources.blender import Blender
from leaveout.datagen.sources.blender.process import BlenderProcess
from leaveout.datagen.sources.blender.world import Description

# Each peer's recipe, and how many times as fast `standard` is to be. Peers get our kept scene and our
# Cycles settings, which are faster than Blender's defaults: only the sampling differs.
PEERS: dict[str, tuple[Quality, int]] = {
    "CLEVR's recipe (512 samples)": ((Layer(512, None),), 100),
    "Kubric's recipe (64 samples, denoised)": ((Layer(64, "HIGH"),), 15),
}
# `reference` over the object's box alone, which makes it affordable for more scenes.
REFERENCE_BOX: Quality = (replace(QUALITIES["reference"][0], margin=0.025),)


def run(scratch: Path) -> list[Result]:
    source = Blender(materials="rubber,metal")
    words = [("blue", "cylinder"), ("red", "cube"), ("green", "sphere")]
    results = []
    with closing(BlenderProcess(320, 240, {})) as process:
        for material in ("rubber", "metal"):
            shots = [source.shot(Description("", color, material, shape), 0, 0) for color, shape in words]
            job = f"a standard render, 320 × 240, {material}"
            results += speed(process, job, shots[0], PEERS) + _fidelity(process, job, shots)
    return results


def speed(
    process: BlenderProcess, job: str, shot: Shot, peers: dict[str, tuple[Quality, int]]
) -> list[Result]:
    """Time `standard` before and after each peer."""

    def seconds(quality: Quality) -> float:
        start = time.perf_counter()
        process.render(shot, quality)
        return time.perf_counter() - start

    def ours() -> list[float]:
        return [seconds(quality_for("standard", len(shot.objects))) for _ in range(6)]

    seconds(QUALITIES["draft"])  # starts Blender and builds the shape
    results = []
    for peer, (recipe, target) in peers.items():
        before, theirs, after = ours(), seconds(recipe), ours()
        mean = statistics.mean(before + after)
        detail = f"{mean:.3f} s against {theirs:.1f} s, on {process.device}"
        results.append(Result(job, peer, theirs / mean, "× as fast", at_least=target, detail=detail))
    return results


def _fidelity(process: BlenderProcess, job: str, shots: list[Shot]) -> list[Result]:
    """The first shot is compared whole, and each of them in its box."""
    in_box = []
    whole: list[Result] = []
    for shot in shots:
        image, mask = process.render(shot, QUALITIES["standard"])
        quality = REFERENCE_BOX if whole else QUALITIES["reference"]
        error = image - process.render(replace(shot, seed=shot.seed ^ 1), quality)[0].astype(float)
        ys, xs = np.nonzero(mask)
        in_box.append(psnr(error[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]))
        if not whole:
            # A seam or a clipped shadow is too small to move PSNR, but survives a blur, as noise does not.
            floor = abs(uniform_filter(error, (5, 5, 1)))[~binary_dilation(mask, iterations=4)].max()
            whole = [
                Result(job, "reference, over the whole image", psnr(error), "dB", at_least=40),
                Result(
                    job, "reference, largest error on the floor (5 × 5 means)", floor, "of 255", at_most=4
                ),
            ]
    detail = ", ".join(f"{shot.shape} {value:.1f}" for shot, value in zip(shots, in_box, strict=True))
    worst = Result(job, "reference, in the object's box (worst shape)", min(in_box), "dB", 40, detail=detail)
    return [worst, *whole]


def psnr(error: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / np.mean(error**2)))
