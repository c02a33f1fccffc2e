"""MIT-States, UT-Zappos or C-GQA, with its published split."""

from leaveout.datagen.sources.czsl.source import CZSL

__all__ = ["CZSL"]
