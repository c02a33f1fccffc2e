"""A picture of a data set and its split."""

from leaveout.datagen.preview.page import preview_figure, write_preview

__all__ = ["preview_figure", "write_preview"]
