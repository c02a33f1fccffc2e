"""Which words are true of which rows, so that a row that fits a description never counts against it."""

from collections.abc import Sequence

import numpy as np

from leaveout import datagen
from leaveout.models.selection.words import Vocabulary


class Truth:
    """Row `i` is described as `descriptions[codes[i]]`. `attributes`, alike, lists all that is true of it."""

    def __init__(
        self,
        descriptions: Sequence[str],
        codes: np.ndarray,
        attributes: tuple[Sequence[str], np.ndarray] | None = None,
    ) -> None:
        self.descriptions, self.codes = list(descriptions), codes
        vocabulary = Vocabulary(descriptions)
        self.needs = vocabulary.indicators(descriptions)  # (descriptions, words)
        self._attributes = (
            None if attributes is None else (vocabulary.indicators(attributes[0]), attributes[1])
        )

    @classmethod
    def of(cls, dataset: datagen.Dataset) -> "Truth":
        """From the `composition` column, and `attributes` where there is one."""
        column = dataset.columns.get("attributes")
        attributes = dataset.codes("attributes") if column and column.kind == "text" else None
        return cls(*dataset.codes("composition"), attributes)

    def words(self, rows: np.ndarray) -> np.ndarray:
        """(rows, words): whether each word is true of each row."""
        true = self.needs[self.codes[rows]]
        if self._attributes is not None:
            table, codes = self._attributes
            true |= table[codes[rows]]
        return true

    def fits(self, rows: np.ndarray) -> np.ndarray:
        """(rows, descriptions): whether all of a description's words are true of a row."""
        return (~self.words(rows)).astype(np.float32) @ self.needs.T.astype(np.float32) == 0
