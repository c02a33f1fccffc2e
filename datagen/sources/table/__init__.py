"""A user's table: some columns give the words, and numeric ones the vector."""

from leaveout.datagen.sources.table.source import Table

__all__ = ["Table"]
