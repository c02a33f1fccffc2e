"""Real Cycles renders, held against geometry and against plain renders of the whole frame."""

import os
import signal
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, uniform_filter

from leaveout.blender.quality import QUALITIES, Layer
from leaveout.blender.shot import CAMERA, Shot
from leaveout.datagen.sources.blender.process import BlenderProcess
from leaveout.datagen.sources.blender.world import COLORS, SHAPES

WIDTH, HEIGHT = 170, 128
RED = COLORS["red"]
DRAFT, STANDARD = QUALITIES["draft"], QUALITIES["standard"]


@pytest.fixture(scope="module")
def process():
    with closing(BlenderProcess(WIDTH, HEIGHT, {}, "cpu")) as process:
        yield process


def rays(camera):
    """The direction through each pixel's centre, from the camera's angles."""
    pitch, yaw = np.arctan2(camera[2], np.hypot(*camera[:2])), np.arctan2(-camera[1], -camera[0])
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    left, up = (WIDTH / 2 - columns) * 24 / HEIGHT, (HEIGHT / 2 - rows) * 24 / HEIGHT
    ahead, z = 35 * np.cos(pitch) + up * np.sin(pitch), up * np.cos(pitch) - 35 * np.sin(pitch)
    x, y = ahead * np.cos(yaw) - left * np.sin(yaw), ahead * np.sin(yaw) + left * np.cos(yaw)
    return np.stack([x, y, z], axis=2) / np.sqrt(x * x + y * y + z * z)[..., None]


@pytest.mark.parametrize(
    ("x", "y", "camera"),
    [(1.5, -1.0, CAMERA), (-2.0, 2.0, (7.0, -6.0, 5.8)), (3.2, -2.8, CAMERA)],  # the last is cut by the frame
)
def test_a_spheres_mask_and_colour_are_where_rays_meet_it(process, x, y, camera):
    image, mask = process.render(Shot("sphere", RED, size=0.8, x=x, y=y, camera=camera), DRAFT)
    miss = np.linalg.norm(np.cross(rays(camera), np.subtract((x, y, 0.8), camera)), axis=2)
    assert (miss < 0.79).sum() > 200
    assert mask[miss < 0.79].all()
    assert not mask[miss > 0.81].any()
    redness = image[..., 0] / image[..., 1]
    assert redness[miss < 0.65].min() > 2
    assert redness[miss > 0.95].max() < 1.5


def test_a_cube_turns_anticlockwise_and_fits_its_size(process):
    _, mask = process.render(Shot("cube", RED, size=1.0, rotation=25), DRAFT)
    cos, sin = np.cos(np.radians(25)), np.sin(np.radians(25))
    to_cube = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    origin, directions = to_cube @ CAMERA - (0, 0, 0.73), rays(CAMERA) @ to_cube.T

    def meets(half):
        ends = np.stack([(side * half - origin) / directions for side in (-1, 1)])
        return ends.min(axis=0).max(axis=2) < ends.max(axis=0).min(axis=2)

    assert mask[meets(0.68)].all()
    assert not mask[~meets(0.75)].any()


@pytest.mark.parametrize("rgb", [RED, COLORS["blue"], (255, 136, 0)])
def test_a_rubber_object_has_about_the_colour_asked_for(process, rgb):
    image, mask = process.render(Shot("cylinder", rgb), DRAFT)
    assert abs(np.median(image[mask > 0], axis=0) - rgb).max() < 30


def test_layers_match_one_render_of_the_whole_frame_under_a_low_light(process):
    lights = ((4.5, -5.0, 2.3), (-6.6, -4.0, 1.1), (-1.0, 2.6, 5.8))  # long shadows
    shot = Shot("cylinder", COLORS["cyan"], "metal", 0.9, x=1.0, lights=lights)
    image, mask = process.render(shot, STANDARD)
    whole, whole_mask = process.render(replace(shot, seed=1), (Layer(64, "HIGH"),))
    error = image - whole.astype(float)
    assert (mask != whole_mask).sum() <= 2
    assert 10 * np.log10(255**2 / np.mean(error**2)) > 45
    assert abs(uniform_filter(error, (5, 5, 1)))[~binary_dilation(mask, iterations=4)].max() < 4


def test_every_shape_differs_and_metal_shines(process):
    masks = [process.render(Shot(shape, RED), DRAFT)[1] for shape in SHAPES]
    assert min(mask.sum() for mask in masks) > 100
    assert len({mask.tobytes() for mask in masks}) == len(SHAPES)
    spread = {}
    for material in ("rubber", "metal"):
        image, mask = process.render(Shot("sphere", RED, material), DRAFT)
        spread[material] = image[mask > 0, 0].max() / np.median(image[mask > 0, 0])
    assert spread["metal"] > 1.6 > spread["rubber"]


def test_an_image_depends_neither_on_the_process_nor_on_earlier_images(process):
    shot = Shot("sphere", RED, x=1.0, seed=3)
    with closing(BlenderProcess(WIDTH, HEIGHT, {}, "cpu")) as fresh:
        first = [fresh.render(shot, quality) for quality in (DRAFT, STANDARD)]
    process.render(Shot("cube", COLORS["blue"], "metal", 0.35, camera=(7.0, -6.0, 5.0), seed=4), STANDARD)
    np.testing.assert_equal([process.render(shot, quality) for quality in (STANDARD, DRAFT)][::-1], first)


def test_a_gpus_first_render_may_outlast_the_time_out(process, monkeypatch, capsys):
    """A stopped Blender stands in for one that compiles kernels."""
    process.render(Shot("cube", RED), DRAFT)
    pid = process._child._process.pid
    monkeypatch.setattr(process, "device", "a made-up GPU")
    monkeypatch.setattr(process, "_timeout", 1)
    os.kill(pid, signal.SIGSTOP)
    threading.Timer(2.5, os.kill, (pid, signal.SIGCONT)).start()
    process.render(Shot("cube", RED), DRAFT)
    assert process._child._process.pid == pid
    assert "must compile kernels" in capsys.readouterr().err
    assert process._seconds_for({"layers": process._child.rendered[0]}, process._child) == 1
