"""Your own videos or stills, with a table of verbs and nouns."""

from leaveout.datagen.sources.actions.source import Actions

__all__ = ["Actions"]
