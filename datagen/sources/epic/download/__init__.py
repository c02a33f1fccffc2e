"""Downloading EPIC-KITCHENS' videos and frames."""

from leaveout.datagen.sources.epic.download.downloading import download_epic

__all__ = ["download_epic"]
