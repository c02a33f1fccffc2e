"""The Blender source: which shots to take, and the rows that they become."""

from __future__ import annotations

import hashlib
import importlib.util
import math
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from leaveout.blender.quality import QUALITIES
from leaveout.blender.shot import CAMERA, LIGHTS, Shot, in_view
from leaveout.datagen.errors import LeaveoutError, check_range, require
from leaveout.datagen.source import Count, Plan, Provenance, Rows, Unit
from leaveout.datagen.sources.blender.process import BlenderProcess
from leaveout.datagen.sources.blender.world import Description, Names, World
from leaveout.datagen.store.recipe import Recipe

SCENE_VERSION = 1  # raise it when the pixels change, so that no data set mixes two looks
DEVICES = ("auto", "cpu", "gpu", "cuda")
SIZE_RANGE = (0.5, 0.9)  # where sizes have no words
REACH = 2.5  # the farthest that x and y go from 0
UNIT_ROWS = {"draft": 150, "standard": 40, "reference": 1}  # at 320 × 240: what a kill may cost
MOST_UNITS = 1_000_000

COLUMNS = {
    "text": 'the description as a phrase, such as "a red cube"',
    "composition": "its words, in the order size, colour, material, shape",
    "image": "the render, sRGB",
    "mask": "1 where a pixel's centre sees the object, else 0",
    "box": "the mask's (left, top, right, bottom) in pixels; right and bottom lie just outside it",
    "color": "the colour's word",
    "shape": "the shape's word",
    "material": "the material's word",
    "size": "the radius of the upright cylinder, twice as high, that just holds the object, in scene units",
    "x": "the object's place on the floor, in scene units",
    "y": "the object's place on the floor, in scene units",
    "rotation": "the object's turn about the vertical, in degrees, anticlockwise from above",
    "camera": "the camera's (x, y, z), in scene units; it faces the origin",
    "lights": "for the key, fill and back light, an (x, y, z) on its line to the origin",
}


@dataclass(frozen=True)
class Blender:
    """Renders of every description of a world. docs/sources/blender.md explains each option."""

    name: ClassVar[str] = "blender"

    n_per_desc: int = 50
    quality: str = "standard"
    preset: str = "paper"
    colors: Names | None = None
    shapes: Names = "cube,sphere,cylinder"
    materials: Names | None = None
    sizes: Names | None = None
    rotation: float = 0.0
    camera_jitter: float = 0.0
    light_jitter: float = 0.0
    resolution: str | int | tuple[int, int] = (320, 240)
    device: str = "auto"
    timeout: float | None = None

    def __post_init__(self) -> None:
        check_range("--n-per-desc", self.n_per_desc, 1, 1_000_000)
        check_range("--rotation", self.rotation, 0, 360)
        check_range("--camera-jitter", self.camera_jitter, 0, 1)
        check_range("--light-jitter", self.light_jitter, 0, 2)
        if self.timeout is not None:
            check_range("--timeout", self.timeout, 1, 1_000_000)
        for what, value, known in (("quality", self.quality, QUALITIES), ("device", self.device, DEVICES)):
            if value not in known:
                raise LeaveoutError(f'there is no {what} "{value}".\nUse one of: {", ".join(known)}.')
        # Refused here, since listing that many units would take long before the free disk is checked.
        if len(self._world.descriptions()) * self.n_per_desc > MOST_UNITS * self._unit_rows:
            raise LeaveoutError(
                f"these flags ask for over {MOST_UNITS * self._unit_rows:,} images, the limit at this "
                "quality and resolution.\nLower --n-per-desc, or name fewer words."
            )

    def plan(self, seed: int) -> Plan:
        """Check the meshes, and cut each description's shots into units."""
        if importlib.util.find_spec("bpy") is None:
            require("bpy", "blender")
        with closing(self._process) as process:
            digests = {word: process.digest(word) for word in self._world.files}
        world, left_out = self._world, self._world.left_out()
        descriptions = world.descriptions()
        # All n_per_desc images of a seen description train, so val and test_seen each get a fifth more.
        extra = math.ceil(self.n_per_desc / 5)
        share = extra / (self.n_per_desc + 2 * extra)
        units = []
        for number, description in enumerate(descriptions):
            novel = any(set(pair) <= set(description.words) for pair in left_out)
            count = self.n_per_desc + (0 if novel else 2 * extra)
            parts = math.ceil(count / self._unit_rows)
            for part in range(parts):
                takes = range(count * part // parts, count * (part + 1) // parts)
                spec, fingerprint = (description, seed, takes), digests.get(description.shape, "")
                units.append(Unit(f"d{number:05d}_{part:07d}", spec, fingerprint, len(takes)))

        varies = {"color": len(world.colors) > 1, "shape": len(world.shapes) > 1}
        varies |= {"material": len(world.materials) > 1, "size": len(world.sizes) != 1}
        varies |= {"x": True, "y": True, "rotation": self.rotation > 0}
        return Plan(
            settings=self._settings(),
            units=units,
            columns=COLUMNS,
            provenance=Provenance("synthetic", "single objects rendered by Blender's Cycles"),
            split=Recipe(leave_out=tuple(map(" ".join, left_out)), val=share, test=share),
            compositions=[" ".join(description.words) for description in descriptions],
            attributes=world.attributes(),
            factors=[factor for factor, does in varies.items() if does],
            libraries=("bpy",),
            notes=() if left_out else ("Fewer than two attributes vary, so nothing is left out by default.",),
            disk_bytes=sum(unit.size for unit in units) * math.prod(self._frame) * 4,
        )

    def shot(self, description: Description, seed: int, take: int) -> Shot:
        """Draw a description's scene number `take`.

        Each has a generator of its own, so it is the same scene at any quality, count or number of units.
        """
        world = self._world
        words = hashlib.sha256(" ".join(description.words).encode()).digest()
        rng = np.random.default_rng([seed, take, int.from_bytes(words[:8])])
        size, rotation, cycles_seed = (
            rng.uniform(*SIZE_RANGE),
            rng.uniform(0, self.rotation),
            rng.integers(2**31),
        )
        camera = tuple((CAMERA + rng.uniform(-1, 1, 3) * self.camera_jitter).tolist())
        lights = tuple(map(tuple, (LIGHTS + rng.uniform(-1, 1, (3, 3)) * self.light_jitter).tolist()))
        # A place must suit the largest object, or it would give away the size. Narrow frames need the middle.
        largest = max(world.sizes.values(), default=SIZE_RANGE[1])
        for reach in np.linspace(REACH, 0, 200):
            x, y = rng.uniform(-reach, reach, 2).tolist()
            if in_view(x, y, largest, camera, *self._frame):
                break
        shape = world.shapes[description.shape]
        return Shot(
            shape=description.shape if isinstance(shape, Path) else shape,
            rgb=world.colors[description.color],
            material=world.materials.get(description.material, "rubber"),
            size=world.sizes.get(description.size, size),
            x=x,
            y=y,
            rotation=rotation,
            camera=camera,
            lights=lights,
            seed=int(cycles_seed),
        )

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows | Count]:
        """Render the unit's shots, one row at a time."""
        description, seed, takes = unit.spec
        composition = " ".join(description.words)
        for take in takes:
            shot = self.shot(description, seed, take)
            image, mask = self._process.render(shot, QUALITIES[self.quality])
            ys, xs = np.nonzero(mask)
            box = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) if len(xs) else (0, 0, 0, 0)
            factors = ("size", "x", "y", "rotation", "camera", "lights")
            yield {
                "text": [f"{'an' if composition[0] in 'aeiou' else 'a'} {composition}"],
                "composition": [composition],
                "image": image[None],
                "mask": mask[None],
                "box": np.array([box], np.float32),
                "color": [description.color],
                "shape": [description.shape],
                "material": [description.material or shot.material],
                **{factor: np.array([getattr(shot, factor)], np.float32) for factor in factors},
            }
            yield Count(f"rendered on {self._process.device}")
            if not len(xs):
                yield Count("with an object too thin to cover a pixel (empty mask and box)")

    def close(self) -> None:
        """End the Blender process, if one runs."""
        self._process.close()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_process"}

    @cached_property
    def _world(self) -> World:
        return World(self.preset, self.colors, self.shapes, self.materials, self.sizes)

    @cached_property
    def _frame(self) -> tuple[int, int]:
        return _read_resolution(self.resolution)

    @property
    def _cost(self) -> float:
        """The work of an image, at least 1, in frames of 320 × 240."""
        return max(1, math.prod(self._frame) / (320 * 240), (self._frame[1] / 240) ** 2)

    @property
    def _unit_rows(self) -> int:
        return max(1, int(UNIT_ROWS[self.quality] / self._cost))

    @cached_property
    def _process(self) -> BlenderProcess:
        timeout = self.timeout or 300 + self._cost * (1500 if self.quality == "reference" else 15)
        return BlenderProcess(*self._frame, self._world.files, self.device, round(timeout))

    def _settings(self) -> dict[str, Any]:
        world = self._world
        shapes = {word: "mesh" if word in world.files else shape for word, shape in world.shapes.items()}
        return {
            "scene_version": SCENE_VERSION,
            "n_per_desc": self.n_per_desc,
            "quality": self.quality,
            "preset": self.preset,
            # Lists, since their order numbers the rows.
            "colors": [f"{word}=#{bytes(rgb).hex()}" for word, rgb in world.colors.items()],
            **{
                flag: [word if word == value else f"{word}={value}" for word, value in words.items()]
                for flag, words in (
                    ("shapes", shapes),
                    ("materials", world.materials),
                    ("sizes", world.sizes),
                )
            },
            "rotation": float(self.rotation),
            "camera_jitter": float(self.camera_jitter),
            "light_jitter": float(self.light_jitter),
            "resolution": list(self._frame),
        }


def _read_resolution(resolution: str | int | tuple[int, int]) -> tuple[int, int]:
    text = str(resolution) if isinstance(resolution, str | int) else "x".join(map(str, resolution))
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×,]\s*(\d{1,9})\s*)?", text)):
        raise LeaveoutError(
            f'"{text}" is not a resolution.\nGive WIDTHxHEIGHT, such as 320x240, or one number.'
        )
    width, height = int(sides[1]), int(sides[2] or sides[1])
    check_range("the width in --resolution", width, 32, 2048)
    check_range("the height in --resolution", height, 32, 2048)
    if max(width, height) > 2 * min(width, height):
        raise LeaveoutError(f"--resolution {text} is too narrow.\nMake no side more than twice the other.")
    return width, height
