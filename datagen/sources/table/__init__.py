"""Your own table of words and numbers: CSV, xlsx or Parquet."""

from leaveout.datagen.sources.table.source import Table

__all__ = ["Table"]
