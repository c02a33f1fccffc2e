"""A data set in the formats that other tools read."""

from leaveout.datagen.export.exporting import export_dataset

__all__ = ["export_dataset"]
