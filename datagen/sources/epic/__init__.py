"""EPIC-KITCHENS: narrated actions with their frames and object boxes."""

from leaveout.datagen.sources.epic.source import Epic

__all__ = ["Epic"]
