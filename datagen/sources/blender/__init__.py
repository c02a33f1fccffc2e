"""Single objects on a grey floor, rendered by Blender's Cycles."""

from leaveout.datagen.sources.blender.source import Blender

__all__ = ["Blender"]
