"""Your own images, described by their folders or by a table."""

from leaveout.datagen.sources.images.source import Images

__all__ = ["Images"]
