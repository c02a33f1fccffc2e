"""A user's images, described by their folders or by a table of labels."""

from leaveout.datagen.sources.images.source import Images

__all__ = ["Images"]
