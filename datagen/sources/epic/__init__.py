"""EPIC-KITCHENS: narrated actions, their frames and boxes."""

from leaveout.datagen.sources.epic.source import Epic

__all__ = ["Epic"]
