"""Pretrained networks by name: one loader, and one cache of their features."""

from leaveout.models.backbones.backbone import Backbone, load_backbone
from leaveout.models.backbones.cache import (
    column_features,
    parameter_count,
    picture_column,
    row_features,
    text_features,
)
from leaveout.models.backbones.stored import backbone_of, keep_backbone

__all__ = [
    "Backbone",
    "backbone_of",
    "column_features",
    "keep_backbone",
    "load_backbone",
    "parameter_count",
    "picture_column",
    "row_features",
    "text_features",
]
