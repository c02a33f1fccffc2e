"""ResNet-18 without its classifier: the visual network φ_v."""

from __future__ import annotations

import re
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d, relu

from leaveout.datagen.support import LeaveoutError
from leaveout.models.backbones.hub import pretrained_tensors

FEATURES = 512
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's

# transformers' names for the tensors, into those of timm and torchvision
_RENAMES = (
    (r"^resnet\.", ""),
    (r"embedder\.embedder\.convolution", "conv1"),
    (r"embedder\.embedder\.normalization", "bn1"),
    (r"encoder\.stages\.(\d)\.layers", lambda match: f"layer{int(match[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda match: f"conv{int(match[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda match: f"bn{int(match[1]) + 1}"),
    (r"shortcut\.convolution", "downsample.0"),
    (r"shortcut\.normalization", "downsample.1"),
)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.downsample = nn.Sequential(*([nn.Conv2d(inputs, outputs, 1, stride)] if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return relu(self.conv2(relu(self.conv1(x), inplace=True)).add_(self.downsample(x)), inplace=True)


class ResNet(nn.Module):
    """Batch norms are folded into the convolutions, so no image's features depend on its batch."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        with torch.device("meta"):
            self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
            self.layer1, self.layer2, self.layer3, self.layer4 = (
                nn.Sequential(_Block(max(64, width // 2), width), _Block(width, width))
                for width in (64, 128, 256, FEATURES)
            )
        self.load_state_dict({name: tensor.clone() for name, tensor in weights.items()}, assign=True)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def pretrained(cls, name: str) -> ResNet:
        """Read weights in the layout of timm, torchvision or transformers."""
        tensors = {}
        for key, tensor in pretrained_tensors(name).items():
            for pattern, replacement in _RENAMES:
                key = re.sub(pattern, replacement, key)
            tensors[key] = tensor.float()
        try:
            return cls(_fold(tensors))
        except (KeyError, RuntimeError) as error:
            raise LeaveoutError(
                f'"{name}" is not a ResNet-18.\nUse timm/resnet18.a1_in1k, or a folder with such weights.'
            ) from error

    def forward(self, images: Tensor) -> Tensor:
        """(images, height, width, RGB) uint8 -> (images, 512)."""
        x = images / 255
        x = ((x - x.new_tensor(_MEAN)) / x.new_tensor(_STD)).permute(0, 3, 1, 2)
        x = relu(max_pool2d(self.conv1(x), 3, 2, 1))
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3))


def _fold(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    folded = {}
    for conv in (key.removesuffix(".weight") for key, tensor in tensors.items() if tensor.ndim == 4):
        norm = conv.replace("conv", "bn").replace("downsample.0", "downsample.1")
        scale = tensors[f"{norm}.weight"] / (tensors[f"{norm}.running_var"] + 1e-5).sqrt()
        folded[f"{conv}.weight"] = tensors[f"{conv}.weight"] * scale[:, None, None, None]
        folded[f"{conv}.bias"] = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale
    return folded
