"""Which columns of a table are measurements."""

import re
from collections.abc import Collection

import numpy as np

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.sheets import Sheet, column_key
from leaveout.datagen.sources.table.numbers import NumberColumn

_IDENTIFIER = re.compile(r"(.*_)?id|id_.*|uid|idx|index|#|no\.?|nr\.?|row(_?(id|names?|number))?|unnamed.*|")
_DATE = re.compile(r"year|month|date|timestamp|.*_date|date_.*")


def dimension_name(column: str) -> str:
    """One spelling for a header, so that "Bill Length" and "bill_length" make the same data set."""
    return re.sub(r"[\s_\-]+", "_", column.casefold())


def choose_features(sheet: Sheet, taken: Collection[str], notes: list[str]) -> list[NumberColumn]:
    """The numeric columns other than `taken`. Those that are passed over are named in `notes`, with why."""
    chosen, passed = [], []
    for at, name in enumerate(sheet.header):
        if column_key(name) in map(column_key, taken):
            continue
        column = NumberColumn.read(name, [row[at] for row in sheet.rows])
        if not (reason := _reason_against(column)):
            sheet.index(name)  # refuses a name that stands twice
            chosen.append(column)
        elif name or column.present.any():
            passed.append(f"{dimension_name(name) or f'column {at + 1}'} ({reason})")
    if not chosen:
        raise LeaveoutError(
            f"{sheet.name} has no column of measurements. Passed over: {', '.join(passed) or 'none'}.\n"
            "Name the numeric columns with --features."
        )
    if passed:
        notes.append(f"Not features: {', '.join(passed)}. --features chooses others.")
    return chosen


def _reason_against(column: NumberColumn) -> str | None:
    name = dimension_name(re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", column.name))
    present = np.count_nonzero(column.present)
    if not present:
        return "empty"
    if np.count_nonzero(column.numeric) <= present / 2:
        return "text"
    if _IDENTIFIER.fullmatch(name):
        return "an identifier"
    if _DATE.fullmatch(name):
        return "a date"
    if present < len(column.cells) / 2:
        return "mostly missing"
    values = column.readings[column.proven_mark() or "."][column.present]
    if present > 1 and (values == values[0]).all():
        return "constant"
    if present >= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return "a row number"
    return None
