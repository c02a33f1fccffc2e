"""Users' descriptions of several objects, checked and brought to one wording for each structure."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from leaveout.datagen.structures.parsing import Unreadable, parse_description, structures_of
from leaveout.datagen.structures.structure import Structure


def in_one_wording(compositions: Sequence[str], notes: list[str]) -> list[str]:
    """Give all wordings of a structure the same composition. Those of single things stay as they are."""
    names = sorted(set(compositions) - {""})
    if structures_of(names) is None:
        _refuse_lost_bindings(names)
        return list(compositions)
    structures = {name: parse_description(name) for name in names}
    _refuse_run_on_objects(structures)
    wordings: dict[Structure, str] = {}
    stored = {name: wordings.setdefault(structure, str(structure)) for name, structure in structures.items()}
    notes.append(
        f"The descriptions name several objects, so they are read by structure: {len(names):,} wordings "
        f"of {len(wordings):,} descriptions."
    )
    return [stored.get(name, "") for name in compositions]


def _refuse_run_on_objects(structures: dict[str, Structure]) -> None:
    """Refuse "red cube chasing blue sphere", and "black and white cat", which would be misread."""
    phrases = {phrase for structure in structures.values() for phrase in structure.objects}
    nouns = {phrase[-1] for phrase in phrases if len(phrase) > 1}
    attributes = {word for phrase in phrases for word in phrase[:-1]}
    lone_words = {phrase[0] for phrase in phrases if len(phrase) == 1}
    for name, structure in structures.items():
        for phrase in structure.objects:
            inner = nouns.intersection(phrase[1:-1])
            if len(phrase) > 2 and len(structure.objects) == 1 and {phrase[0], phrase[-1]} <= lone_words:
                inner.add(phrase[0])
            if inner:
                raise Unreadable(name, f'the object "{min(inner)}" is followed by no known relation or "and"')
            if len(phrase) == 1 and phrase[0] in attributes - nouns and " and " in name:
                raise Unreadable(name, f'"{phrase[0]}" is an attribute elsewhere, and has no noun here')


def _refuse_lost_bindings(names: Sequence[str]) -> None:
    """Refuse descriptions of the same words that seem to name several objects: as bags they would be one."""
    nouns = {name.split()[-1] for name in names}
    by_words = defaultdict(set)
    for name in names:
        by_words[tuple(sorted(name.split()))].add(name)
    for alike in by_words.values():
        if len(alike) == 1:
            continue
        for name in sorted(alike):
            words = name.split()
            if link := _mirrored_around(words, alike):
                raise Unreadable(name, f'"{link}" is no known relation, yet its sides also occur exchanged')
            if len(words) >= 4 and "and" in words:
                parse_description(name)  # names the cause, if there is one
            elif len(words) >= 4 and (inner := nouns.intersection(words[1:-2])):
                raise Unreadable(name, f'the object "{min(inner)}" is followed by no known relation or "and"')


def _mirrored_around(words: list[str], others: set[str]) -> str | None:
    """The link "chasing", for the words "dog chasing cat" where "cat chasing dog" is among the others."""
    for start, stop in itertools.combinations(range(1, len(words)), 2):
        mirrored = words[stop:] + words[start:stop] + words[:start]
        if " ".join(mirrored) in others and mirrored != words and _is_link(words[start:stop]):
            return " ".join(words[start:stop])
    return None


def _is_link(words: list[str]) -> bool:
    """Whether the words look like a verb or a preposition, and so not like attributes in another order."""
    return words[0].endswith(("ing", "s")) or words[-1] in (
        "left",
        "right",
        "of",
        "to",
        "from",
        "by",
        "with",
        "at",
    )
