"""Render objects with Blender, with masks and true factors."""

from leaveout.datagen.sources.blender.source import Blender

__all__ = ["Blender"]
