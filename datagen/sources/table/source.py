"""The `table` source."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.sheets import Sheet, column_key, read_sheet
from leaveout.datagen.source import Plan, Provenance, Rows, Unit
from leaveout.datagen.sources.descriptions import from_columns, is_missing, names, words_by_column
from leaveout.datagen.sources.table.features import choose_features, dimension_name
from leaveout.datagen.sources.table.numbers import MARKS, NumberColumn, settle
from leaveout.datagen.splits.phrases import quoted

_UNIT_ROWS = 100_000
_NAMED = 50  # features that are printed
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


@dataclass(frozen=True)
class Table:
    """A row for each row of `file` that has all its words and features.

    `words` and `features` are column names, as a sequence or joined by commas. Values are stored unscaled.
    """

    file: Path
    words: Sequence[str]
    features: Sequence[str] = ()  # by default, every column of measurements
    group: str | None = None
    decimal: str | None = None  # "point" or "comma", for a table that does not settle it
    encoding: str | None = None

    name: ClassVar[str] = "table"

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", names(self.words))
        object.__setattr__(self, "features", names(self.features))
        if not self.words:
            raise LeaveoutError(
                "--words names no column.\nGive the columns that describe a row: --words color,shape"
            )
        keys = [column_key(name) for name in (*self.words, *self.features)]
        if twice := [name for name in (*self.words, *self.features) if keys.count(column_key(name)) > 1]:
            raise LeaveoutError(
                f'"{twice[0]}" stands twice in --words and --features.\nName each column once.'
            )
        if self.decimal not in (None, *MARKS):
            raise LeaveoutError(f'--decimal is "{self.decimal}".\nGive "point" or "comma".')

    def plan(self, seed: int) -> Plan:
        labels = [*self.words, *([self.group] if self.group else [])]
        sheet = read_sheet(self.file, [*labels, *self.features], self.encoding)
        notes, counts = list(sheet.notes), {}
        if sheet.rows and _is_total(sheet):
            counts["rows dropped: a total at the end"] = 1
            sheet = replace(sheet, rows=sheet.rows[:-1], lines=sheet.lines[:-1])
        if not sheet.rows:
            raise LeaveoutError(
                f"{sheet.name} has a header but no rows.\nGive a table with a row for each sample."
            )
        features = [NumberColumn.read(name, sheet.column(name)) for name in self.features]
        features = features or choose_features(sheet, labels, notes)
        dimensions = [dimension_name(column.name) for column in features]
        more = f" and {len(dimensions) - _NAMED:,} more" if len(dimensions) > _NAMED else ""
        notes.insert(0, f"Features: {', '.join(dimensions[:_NAMED])}{more}.")
        vectors = settle(sheet, features, self.decimal).astype(np.float32)

        gaps = {dimension_name(name): np.array(list(map(is_missing, sheet.column(name)))) for name in labels}
        gaps |= dict(zip(dimensions, np.isnan(vectors).T, strict=True))
        kept = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
        missing = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
        if not len(kept):
            worst = max(missing, key=missing.__getitem__)
            raise LeaveoutError(
                f"every row of {sheet.name} has a missing cell, most of all in {worst}.\n"
                "Fill the cells, or choose other columns with --words and --features."
            )
        if missing:
            counts["rows dropped: a missing cell"] = len(sheet.rows) - len(kept)
            counts |= {f"missing cells in {name}": count for name, count in missing.items()}

        texts = {"composition": from_columns(sheet, self.words, notes)}
        compositions = sorted({texts["composition"][row] for row in kept})
        attributes = words_by_column(list(map(dimension_name, self.words)), compositions)
        notes += [f"Words of {name}: {quoted(words)}." for name, words in attributes.items()]
        columns = {
            "text": "the row's words",
            "composition": f"one word from each of: {', '.join(map(dimension_name, self.words))}",
            "vector": "the features, in the table's own units",
        }
        if self.group:
            texts["group"] = sheet.column(self.group)
            columns["group"] = f"the table's {dimension_name(self.group)}"
        return Plan(
            settings={
                "words": list(map(dimension_name, self.words)),
                "features": dimensions,
                "group": self.group and dimension_name(self.group),
            },
            units=list(_units(kept, vectors, texts)),
            columns=columns,
            provenance=Provenance("user-supplied", "Rows of a user's table."),
            compositions=compositions,
            attributes=attributes,
            dimensions=dimensions,
            counts=counts,
            notes=notes,
            disk_bytes=len(kept) * (4 * len(dimensions) + 100),
        )

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows]:
        yield {"text": unit.spec["composition"], **unit.spec}


def _is_total(sheet: Sheet) -> bool:
    """Whether the last row is headed "Total", or the like, and no other row is."""
    at, label = next((at, cell) for at, cell in enumerate(sheet.rows[-1]) if cell)
    return label.casefold().rstrip(":") in _TOTALS and all(row[at] != label for row in sheet.rows[:-1])


def _units(kept: np.ndarray, vectors: np.ndarray, texts: dict[str, list[str]]) -> Iterator[Unit]:
    """Fingerprints are of the values, so that saving the table in another form changes nothing."""
    for start in range(0, len(kept), _UNIT_ROWS):
        rows = kept[start : start + _UNIT_ROWS]
        text = {name: [cells[row] for row in rows] for name, cells in texts.items()}
        fingerprint = hashlib.sha256(json.dumps(text).encode() + vectors[rows].tobytes()).hexdigest()
        yield Unit(
            f"part_{start // _UNIT_ROWS:05d}", {**text, "vector": vectors[rows]}, fingerprint, len(rows)
        )
