"""A file's bytes as text, and the `--encoding` option of every command that reads a table."""

import math
import re
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Option

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.terminal import note

EncodingOption = Annotated[
    str | None,
    Option(metavar="NAME", help="The table's text encoding, such as cp1250.", show_default="detected"),
]

_UNMARKED = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")  # without a byte-order mark
_CANDIDATES = (
    *("utf_8", "utf_16", "utf_32", *_UNMARKED),
    *("cp1252", "cp1254", "cp1250", "iso8859_2", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5"),
)
# A table has few words, so a reading must have this much less "chaos" than Windows-1252's to be believed.
_MARGINS = {"cp1254": 0.05, "gb18030": 0.2, "cp949": 0.2, "cp1250": 0.9, "iso8859_2": 0.9}
_USUAL_MARGIN = 0.6
_SAMPLE_BYTES = 8000
_BETWEEN_WORDS = r'[ ,;|"\t\r\n]'


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """The text of a file. An encoding that is not UTF is named on the terminal.

    Args:
        data: The file's content.
        path: Where it is from, for messages.
        encoding: Any name that Python knows. By default charset-normalizer finds it.
    """
    encoding = encoding or _detect(data, path)
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise LeaveoutError(
            f'--encoding is "{encoding}", which is no text encoding.\nGive a name such as utf-8 or cp1250.'
        ) from error
    except UnicodeError as error:
        raise LeaveoutError(
            f"{path.name} is not written in {encoding} ({error}).\nGive another --encoding, or none."
        ) from error
    if not encoding.lower().startswith("utf") and not text.isascii():
        _name_encoding(path.absolute(), encoding, _examples(text))
    return text.replace("\ufeff", "")


def _detect(data: bytes, path: Path) -> str:
    """Of charset-normalizer's readings: UTF-8, or else the one with the fewest labels and the least chaos."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        steps=1,
        chunk_size=_SAMPLE_BYTES,
        threshold=math.inf,
        cp_isolation=list(_CANDIDATES),
        preemptive_behaviour=False,
    )
    rank = {}
    for match in matches:
        encoding = min(match.could_be_from_charset, key=_CANDIDATES.index)
        sample = data[: 10 * _SAMPLE_BYTES].decode(encoding, "ignore")
        has_lines = "\n" in sample or "\r" in sample
        if "\0" not in sample and (has_lines or encoding not in _UNMARKED):
            rank[encoding] = _labels(sample) + match.chaos
    if not rank:
        raise LeaveoutError(f"{path.name} is not a CSV, TSV or xlsx table.\nSave it as xlsx, or as CSV.")
    if "utf_8" in rank:
        return "utf_8"
    best = min(rank, key=rank.__getitem__)
    lead = rank.get("cp1252", math.inf) - rank[best]
    return best if lead > _MARGINS.get(best, _USUAL_MARGIN) else "cp1252"


def _labels(text: str) -> int:
    """How many words differ in more than case. A wrong encoding parts Turkish "İnce" from "ince"."""
    folded = text.replace("İ", "i").replace("ı", "i").casefold()
    return len(set(re.split(r"[\0-?]+", folded)))


def _examples(text: str) -> str:
    """Words that together show the text's letters beyond ASCII, since a wrong encoding spoils only some."""
    words: list[str] = []
    for letter in sorted(set(text), reverse=True):
        if len(words) < 8 and not letter.isascii() and not any(letter in word for word in words):
            at = text.index(letter)
            before = re.split(_BETWEEN_WORDS, text[max(0, at - 15) : at])[-1]
            words.append(before + re.split(_BETWEEN_WORDS, text[at : at + 15])[0])
    return ", ".join(f'"{word}"' for word in words)


@cache  # a command may read one file several times
def _name_encoding(path: Path, encoding: str, examples: str) -> None:
    note(
        f"{path.name} was read as {encoding}, not UTF-8, which gives {examples}. If letters are wrong, "
        "name the encoding: --encoding cp1250 is Central European, cp1254 Turkish, cp1251 Cyrillic."
    )
