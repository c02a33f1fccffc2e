"""The embedded facts about iTHOR's objects, and the code that derives them from recordings."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from leaveout.datagen.sources.thor.things import Thing

FILE = Path(__file__).with_name("catalogue.json")
CREDIT = (
    "Derived from object metadata recorded from AI2-THOR (Kolve et al.) in 108 iTHOR scenes: "
    "Kajiih/rl_thor at 5907c985, by Julian Paquerot, MIT licence."
)
_SPARE_CODES = 1000


@cache
def load_catalogue() -> Counter[Thing]:
    """How often each thing occurs in the recorded scenes."""
    entries = json.loads(FILE.read_text(encoding="utf-8"))["objects"]
    return Counter({Thing(**facts): count for count, facts in entries})


def catalogue_text(things: Counter[Thing]) -> str:
    """The catalogue file for these things: one a line, with its count and without its defaults."""
    lines = []
    for thing, count in sorted(things.items()):
        facts = {
            key: value for key, value in thing._asdict().items() if value != Thing._field_defaults.get(key)
        }
        lines.append(json.dumps([count, facts]))
    body = ",\n".join(lines)
    return f'{{"format": 1,\n"credit": {json.dumps(CREDIT)},\n"objects": [\n{body}\n]}}\n'


def shape_codes(nouns: Iterable[str]) -> dict[str, int]:
    """The `shape` dimension: a noun's place in the catalogue's alphabet, so that all data sets agree on it.

    Another noun gets a larger code from its name, since live scenes are read apart from each other.
    """
    codes = {noun: i for i, noun in enumerate(sorted({thing.noun for thing in load_catalogue()}))}
    known = len(codes)
    for noun in sorted(set(nouns) - set(codes)):
        code = known + zlib.crc32(noun.encode()) % _SPARE_CODES
        while code in codes.values():
            code += 1
        codes[noun] = code
    return codes
