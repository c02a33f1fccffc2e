"""From a shot to an image and its mask, by Cycles."""

from pathlib import Path

import bpy
import numpy as np

from leaveout.blender.layers import Window, feather, read_exr, resample, to_srgb, windows_around
from leaveout.blender.quality import Layer, Quality
from leaveout.blender.shot import SENSOR_HEIGHT_MM, Shot, project
from leaveout.blender.stage import Stage

GPU_BACKENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")
OVERSCAN = 5  # pixels rendered beyond the frame and dropped, because the denoiser stains an image's edge


class Renderer:
    """Renders shots of one size on one stage. An image does not depend on those before it."""

    def __init__(self, stage: Stage, width: int, height: int, scratch: Path) -> None:
        self.stage, self.width, self.height = stage, width, height
        self._file = scratch / "render.exr"
        render, cycles = stage.scene.render, stage.scene.cycles
        render.engine = "CYCLES"
        render.use_persistent_data = True
        render.use_compositing = render.use_sequencer = False
        render.filepath = str(self._file)
        output = render.image_settings
        output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR_MULTILAYER", "32", "NONE"
        stage.scene.view_layers[0].use_pass_object_index = True
        cycles.use_light_tree = cycles.use_auto_tile = False
        # With the default, blue noise, a kept scene's pattern depends on the most samples it has ever taken.
        cycles.sampling_pattern = "TABULATED_SOBOL"
        cycles.adaptive_min_samples = 8
        cycles.caustics_reflective = cycles.caustics_refractive = False
        cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 2.0  # or highlights have jagged edges
        cycles.denoiser, cycles.denoising_prefilter = "OPENIMAGEDENOISE", "NONE"

    def use_gpu(self, backends: tuple[str, ...] = GPU_BACKENDS) -> str | None:
        """Switch to the GPUs of the first back end that has any, and name them.

        Cycles falls back to the CPU silently when told to use a GPU that is not there, so look first.
        """
        preferences = bpy.context.preferences.addons["cycles"].preferences
        for backend in backends:
            try:
                preferences.compute_device_type = backend
            except TypeError:  # not built for this platform
                continue
            devices = preferences.get_devices_for_type(backend)
            for device in devices:
                device.use = device.type == backend
            if names := sorted({device.name for device in devices if device.use}):
                self.stage.scene.cycles.device = "GPU"
                self.stage.scene.cycles.denoising_use_gpu = True
                return f"{', '.join(names)} ({backend})"
        preferences.compute_device_type = "NONE"
        return None

    def render(self, shot: Shot, quality: Quality) -> tuple[np.ndarray, np.ndarray]:
        """Return the (height, width, 3) sRGB image and the (height, width) mask, both uint8.

        The mask has each object's number, from 1, and 0 for the floor.
        """
        outlines = [
            project(points, shot.camera, self.width, self.height) for points in self.stage.arrange(shot)
        ]
        self.stage.scene.cycles.seed = shot.seed
        image = np.zeros((self.height, self.width, 3), np.float32)
        mask = np.zeros((self.height, self.width), np.uint8)
        for layer in quality:
            if layer.margin is None:
                self._paint(image, mask, layer, Window(np.zeros(2, int), np.array([self.width, self.height])))
            else:
                for window in windows_around(outlines, max(layer.margin * self.height, 5)):
                    self._paint(image, mask, layer, window)
        return np.clip(image + 0.5, 0, 255).astype(np.uint8), mask

    def _paint(self, image: np.ndarray, mask: np.ndarray, layer: Layer, window: Window) -> None:
        """Render one window of the whole scene, and fade it into the image."""
        start, stop = window.start, window.stop
        pitch = max(self.height / (layer.rows or self.height), 1)
        if window.margin is None:
            weight = np.ones((self.height, self.width, 1), np.float32)
            pad = OVERSCAN if layer.denoiser or pitch > 1 else 0
        else:
            weight = feather(stop[1] - start[1], stop[0] - start[0], window.margin)
            pad = 2 if pitch > 1 else 0  # the edge fades out, stains and all
        size = np.ceil((stop - start) / pitch).astype(int) + 2 * pad
        noise = layer.noise_for(size.prod() * (pitch / self.height) ** 2 / window.objects)
        patch, hits = self._trace(layer, start - pad * pitch, size, pitch, noise)

        low, high = np.maximum(start, 0), np.minimum(stop, (self.width, self.height))  # it may overhang
        covered = np.s_[low[1] : high[1], low[0] : high[0]]
        xs, ys = map(np.arange, low - start, high - start)
        if pitch == 1:
            patch, mask[covered] = patch[np.ix_(ys + pad, xs + pad)], hits[np.ix_(ys + pad, xs + pad)]
        else:
            patch = resample(patch, (xs + 0.5) / pitch - 0.5 + pad, (ys + 0.5) / pitch - 0.5 + pad)
        image[covered] += weight[np.ix_(ys, xs)] * (patch - image[covered])

    def _trace(
        self, layer: Layer, corner: np.ndarray, size: np.ndarray, pitch: float, noise: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run Cycles on `size` (columns, rows) pixels, each `pitch` of the frame's, from `corner` (x, y) on.

        The window is made by shifting the lens, so that it can reach beyond the frame, as a border cannot.
        """
        scene = self.stage.scene
        scene.render.resolution_x, scene.render.resolution_y = size.tolist()
        lens, tall = scene.camera.data, size[1] * pitch
        lens.sensor_height = SENSOR_HEIGHT_MM * tall / self.height
        off_centre = corner + (size * pitch - (self.width, self.height)) / 2
        lens.shift_x, lens.shift_y = off_centre / (tall, -tall)
        scene.cycles.samples, scene.cycles.use_adaptive_sampling = layer.samples, layer.noise is not None
        scene.cycles.adaptive_threshold = noise
        scene.cycles.filter_width = 1.5 if pitch == 1 else 1.0  # enlarging blurs enough
        scene.cycles.use_denoising = layer.denoiser is not None
        if layer.denoiser is not None:
            scene.cycles.denoising_quality = layer.denoiser
        bpy.ops.render.render(write_still=True)
        channels = {name.split(".", 1)[1]: pixels for name, pixels in read_exr(self._file).items()}
        linear = np.stack([channels[f"Combined.{band}"] for band in "RGB"], axis=2)
        return to_srgb(linear), np.rint(channels["IndexOB.X"]).astype(np.uint8)
