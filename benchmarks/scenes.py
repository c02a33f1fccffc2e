"""A `standard` render of three objects beside CLEVR's recipe, and against `reference` in each one's box."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.render import REFERENCE_BOX, psnr, speed
from benchmarks.result import Result
from leaveout.blender.quality import Layer, Quality, quality_for
from leaveout.blender.shot import Shot
from leaveout.datagen.sources.blender.process import BlenderProcess
from leaveout.datagen.sources.blender.scenes import Scenes
from leaveout.datagen.sources.blender.studio import Studio, box_of
from leaveout.datagen.sources.blender.twins import choose_pairs
from leaveout.datagen.sources.blender.world import World

PEER: dict[str, tuple[Quality, int]] = {"CLEVR's recipe (512 samples)": ((Layer(512, None),), 50)}
JOB = "a standard render of three objects, 320 × 240, rubber and metal"
SCENES = 4


def run(scratch: Path) -> list[Result]:
    world = World(
        "paper", "red,green,blue,yellow,purple,cyan", "cube,sphere,cylinder,cone", "rubber,metal", None
    )
    scenes = Scenes(Studio(world, (320, 240), 0, 0, 0), objects=3, relations=True, images=2000)
    pairs = choose_pairs(world, True, 1000, np.random.default_rng(0))[:SCENES]
    with closing(BlenderProcess(320, 240, {})) as process:
        shots = [scenes.settle(pair, 0, 0, process)[0][0].shot for pair in pairs]
        return [_speed(process, shots), _fidelity(process, shots)]


def _speed(process: BlenderProcess, shots: list[Shot]) -> Result:
    """The mean ratio over the scenes, since their objects differ in size."""
    results = [speed(process, JOB, shot, PEER)[0] for shot in shots]
    ratios = [each.value for each in results]
    detail = f"{len(shots)} scenes, from {min(ratios):.1f} to {max(ratios):.1f}; first {results[0].detail}"
    return replace(results[0], value=float(np.mean(ratios)), detail=detail)


def _fidelity(process: BlenderProcess, shots: list[Shot]) -> Result:
    """The reference traces the whole scene too, so it has the shadows and reflections between the objects."""
    in_box = []
    for shot in shots:
        image, mask = process.render(shot, quality_for("standard", len(shot.objects)))
        error = image - process.render(replace(shot, seed=shot.seed ^ 1), REFERENCE_BOX)[0].astype(float)
        for number, each in enumerate(shot.objects, 1):
            left, top, right, bottom = box_of(mask == number)
            in_box.append((psnr(error[top:bottom, left:right]), f"{each.material} {each.shape}"))
    lowest, name = min(in_box)
    detail = (
        f"a {name}; the median of {len(in_box)} objects is {np.median([value for value, _ in in_box]):.1f}"
    )
    return Result(JOB, "reference, in each object's box (the worst)", lowest, "dB", 40, detail=detail)
