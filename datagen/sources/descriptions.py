"""Users' labels as compositions: lower-case content words, one word to an attribute's value."""

import unicodedata
from collections.abc import Iterable, Sequence

from leaveout.datagen.sheets import Sheet
from leaveout.datagen.splits.phrases import ARTICLES
from leaveout.datagen.structures.parsing import is_relation, structures_of
from leaveout.datagen.structures.wording import in_one_wording

_LOOKALIKES = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-"), 0x200B: None}
_MISSING = frozenset(
    ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n")
    + ("#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
)
_SHORT_RELATIONS = {"left": "left of", "right": "right of", "front": "in front of", "in front": "in front of"}


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING or not cell.strip(".,; \u200b")


def names(listed: str | Iterable[str]) -> tuple[str, ...]:
    """Column names from a sequence, or from "sex,species"."""
    parts = listed.split(",") if isinstance(listed, str) else listed
    return tuple(part.strip() for part in parts if part.strip())


def plain(text: str) -> str:
    """Text without the characters that only look like others: full-width, zero-width and the minus sign."""
    return text.translate(_LOOKALIKES)


def _fold(text: str) -> list[str]:
    words = (word.rstrip(".,;") for word in unicodedata.normalize("NFC", plain(text).casefold()).split())
    return [word for word in words if word]


def from_sentence(text: str) -> str:
    """The content words: "A red_cube." gives "red cube". A last word is no article, as in "grade a"."""
    words = _fold(text.replace("_", " "))
    return " ".join([word for word in words[:-1] if word not in ARTICLES] + words[-1:])


def from_columns(sheet: Sheet, columns: Sequence[str], notes: list[str]) -> list[str]:
    """Each row's composition, with one word from each column; empty where one of its cells is missing.

    A composition is a bag of words, so a column's name goes before values that would not say whose they are.
    Columns that spell out several objects give a sentence instead.
    """
    if (sentences := _scenes_in_columns(sheet, columns)) is not None:
        return in_one_wording(sentences, notes)
    values = [
        ["" if is_missing(cell) else "-".join(_fold(cell)) for cell in sheet.column(name)] for name in columns
    ]
    vocabularies = [set(each) - {""} for each in values]
    for i, name in enumerate(columns):
        if shared := vocabularies[i] & ARTICLES.union(*vocabularies[:i], *vocabularies[i + 1 :]):
            prefix = "-".join(_fold(name))
            values[i] = [value and f"{prefix}-{value}" for value in values[i]]
            word = min(shared)
            notes.append(f'"{word}" alone is ambiguous, so the words of {name} read like "{prefix}-{word}".')
    return [" ".join(words) if all(words) else "" for words in zip(*values, strict=True)]


def _scenes_in_columns(sheet: Sheet, columns: Sequence[str]) -> list[str] | None:
    """Each row's sentence, from one column of captions or from columns like subject, relation and object.

    None where the rows do not describe several objects.
    """
    cells = [["" if is_missing(cell) else cell for cell in sheet.column(name)] for name in columns]
    has_relation = False
    for at in range(1, len(columns) - 1):
        if "rel" in columns[at].casefold():  # a column "side" may say "left" of one shoe
            cells[at] = [_SHORT_RELATIONS.get(cell.strip().casefold(), cell) for cell in cells[at]]
        has_relation |= all(map(is_relation, set(cells[at]) - {""}))
    if len(columns) > 1 and not has_relation:
        return None
    sentences = [from_sentence(" ".join(row)) if all(row) else "" for row in zip(*cells, strict=True)]
    return None if structures_of(filter(None, sentences)) is None else sentences


def words_by_column(columns: Sequence[str], compositions: Iterable[str]) -> dict[str, list[str]]:
    """Undo `from_columns`: the words that each column gave. Sentences have no such columns."""
    compositions = list(compositions)
    if structures_of(compositions) is not None:
        return {}
    by_place = zip(*map(str.split, compositions), strict=True)
    return {column: sorted(set(words)) for column, words in zip(columns, by_place, strict=True)}
