"""The arithmetic of layers, which needs no Blender."""

import numpy as np
from PIL import Image

from leaveout.blender.layers import feather, resample, to_linear, to_srgb


def test_resampling_agrees_with_pillows_bicubic():
    image = np.random.default_rng(0).random((12, 15, 3), np.float32)
    xs, ys = (np.arange(8, 50) + 0.5) / 4 - 0.5, (np.arange(6, 28) + 0.5) / 3 - 0.5
    bands = [Image.fromarray(image[..., band]).resize((60, 36), Image.BICUBIC) for band in range(3)]
    np.testing.assert_allclose(resample(image, xs, ys), np.stack(bands, axis=2)[6:28, 8:50], atol=1e-5)


def test_feather_rises_from_every_edge_without_a_step():
    weight = np.pad(feather(30, 41, 8)[..., 0], 1)
    assert (weight[9:-9, 9:-9] == 1).all()
    assert not weight[:3].any()
    assert (weight == weight[::-1, ::-1]).all()
    assert max(abs(np.diff(weight, axis=axis)).max() for axis in (0, 1)) <= 1.5 / 4


def test_srgb_has_the_standards_values_and_goes_both_ways():
    np.testing.assert_allclose(to_linear((10, 128, 255)), [0.003035, 0.215861, 1], atol=1e-6)
    for level in range(256):
        np.testing.assert_allclose(to_srgb(np.array(to_linear((level,) * 3))), level, atol=0.01)
