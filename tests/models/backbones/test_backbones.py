"""Backbones against the library that publishes them, and the cache of their features."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from transformers.models.auto.image_processing_auto import AutoImageProcessor

import leaveout
from leaveout.models.backbones import Backbone, cache, load_backbone, row_features

IMAGES = np.random.default_rng(0).integers(256, size=(5, 40, 48, 3), dtype=np.uint8)
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
PATCHES = SIZES | {"image_size": 32, "patch_size": 16}
PROCESSOR = {"image_processor_type": "ViTImageProcessor", "size": 32, "image_mean": [0.3, 0.4, 0.5]}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAVEOUT_CACHE", str(tmp_path / "cache"))


def saved(net, folder):
    net.eval().save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PROCESSOR))
    return folder


def dino(folder):
    return saved(transformers.Dinov2Model(transformers.Dinov2Config(**PATCHES)), folder)


@pytest.fixture
def photos(tmp_path):
    for number, image in enumerate(IMAGES):
        (tmp_path / "photos" / "red disc").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / "photos" / "red disc" / f"{number}.png")
    return leaveout.generate(leaveout.Images(tmp_path / "photos"), tmp_path / "data")


@pytest.fixture
def encoded(monkeypatch):
    """How many pictures each call of a backbone was given."""
    counts, encode = [], Backbone.encode

    def counting(backbone, images):
        features = encode(backbone, images)
        counts.append(len(features))
        return features

    monkeypatch.setattr(Backbone, "encode", counting)
    return counts


@pytest.mark.parametrize(
    ("model", "config", "expected"),
    [
        ("Dinov2Model", PATCHES, lambda net, x: net(x).pooler_output),
        # Its checkpoint has no pooler, so the one that AutoModel adds is random.
        ("ViTForImageClassification", PATCHES, lambda net, x: net.vit(x).last_hidden_state[:, 0]),
        ("ViTMAEModel", PATCHES | {"mask_ratio": 0.0}, lambda net, x: net(x).last_hidden_state[:, 0]),
        (
            "ResNetModel",
            {"depths": [1], "hidden_sizes": [16]},
            lambda net, x: net(x).pooler_output[..., 0, 0],
        ),
        ("SiglipVisionModel", PATCHES, lambda net, x: net(x).pooler_output),
    ],
)
@torch.no_grad()
def test_features_are_the_models_own(tmp_path, model, config, expected):
    kind = getattr(transformers, model)
    net = kind(kind.config_class(**config))
    folder = saved(net, tmp_path / "my model")
    pixels = AutoImageProcessor.from_pretrained(folder)(list(IMAGES), return_tensors="pt").pixel_values
    np.testing.assert_allclose(load_backbone(folder).encode(IMAGES), expected(net, pixels), atol=1e-4)


@torch.no_grad()
def test_weights_in_a_bin_file_give_the_same_features(tmp_path):
    folder = dino(tmp_path / "dino")
    expected = load_backbone(folder).encode(IMAGES)
    torch.save(transformers.AutoModel.from_pretrained(folder).state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    np.testing.assert_array_equal(load_backbone(folder).encode(IMAGES), expected)


def test_timms_resnet_18_gives_the_features_of_its_architecture():
    """Against the network written out from timm's tensors, as He et al. describe it."""
    from safetensors.torch import load_file
    from torch.nn import functional

    backbone = load_backbone("timm/resnet18.a1_in1k")
    weights = load_file(next(file for file in backbone.files if file.suffix == ".safetensors"))

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        names = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{name}"] for name in names))

    x = torch.tensor((IMAGES / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
    x = functional.max_pool2d(layer(x.permute(0, 3, 1, 2), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{stage}.{number}" for stage in (1, 2, 3, 4) for number in (0, 1)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = layer(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks).relu()
        skip = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = (layer(y, f"{block}.conv2", f"{block}.bn2", 1) + skip).relu()
    np.testing.assert_allclose(backbone.encode(IMAGES), x.mean((2, 3)), atol=1e-4)


def test_a_model_that_cannot_serve_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    transformers.BertModel(transformers.BertConfig(vocab_size=9, **SIZES)).save_pretrained(tmp_path / "bert")
    (tmp_path / "empty").mkdir()
    (dino(tmp_path / "damaged") / "model.safetensors").write_bytes(b"cut short")
    save_file({"other": torch.zeros(1)}, dino(tmp_path / "other") / "model.safetensors")
    (dino(tmp_path / "pickled") / "model.safetensors").unlink()
    torch.save({"code": print}, tmp_path / "pickled" / "pytorch_model.bin")
    for name, message in [
        ("not/cached", "cannot be had"),
        (tmp_path / "bert", "no vision model"),
        (tmp_path / "empty", "has no model.safetensors"),
        (tmp_path / "damaged", "cannot be had"),
        (tmp_path / "other", "its weights lack"),
        (tmp_path / "pickled", "cannot be had"),
    ]:
        with pytest.raises(leaveout.LeaveoutError, match=message):
            load_backbone(name).encode(IMAGES)
    with pytest.raises(leaveout.LeaveoutError, match="does not embed both"):
        load_backbone(dino(tmp_path / "dino")).encode_texts(["red disc"])


def test_features_are_computed_once_and_again_only_for_damage_or_other_weights(
    photos, encoded, tmp_path, monkeypatch
):
    monkeypatch.setattr(cache, "ROWS_PER_FILE", 2)
    folder, files = dino(tmp_path / "dino"), sorted(photos.path.rglob("*"))
    expected = load_backbone(folder).encode(photos.column("image"))

    def computed(name):
        encoded.clear()
        features = row_features(photos, load_backbone(name))
        return np.allclose(features, expected, atol=1e-5), sum(encoded)

    assert computed(folder) == (True, 5)
    assert computed(shutil.copytree(folder, tmp_path / "copy")) == (True, 0)
    min((tmp_path / "cache").rglob("*.safetensors")).write_bytes(b"damaged")
    assert computed(folder) == (True, 2)
    assert computed(dino(folder)) == (False, 5)

    (tmp_path / "file").touch()
    monkeypatch.setenv("LEAVEOUT_CACHE", str(tmp_path / "file"))  # a place where no folder can be made
    assert computed(tmp_path / "copy") == (True, 5)
    assert sorted(photos.path.rglob("*")) == files
