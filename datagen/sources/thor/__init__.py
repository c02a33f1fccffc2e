"""Objects of AI2-THOR as six-dimensional vectors."""

from leaveout.datagen.sources.thor.source import Thor

__all__ = ["Thor"]
