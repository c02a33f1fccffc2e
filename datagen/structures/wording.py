"""Users' descriptions of several objects, checked and brought to one wording for each structure."""

from collections import defaultdict
from collections.abc import Sequence

from leaveout.datagen.structures.parsing import Unreadable, parse_description, structures_of
from leaveout.datagen.structures.structure import Structure


def in_one_wording(compositions: Sequence[str], notes: list[str]) -> list[str]:
    """Give all wordings of a structure the same composition. Those of single things stay as they are."""
    names = sorted(set(compositions) - {""})
    if structures_of(names) is None:
        _refuse_unknown_relations(names)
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


def _refuse_unknown_relations(names: Sequence[str]) -> None:
    """Refuse "dog chasing cat" beside "cat chasing dog": as bags of words they would be one description."""
    by_words = defaultdict(set)
    for name in names:
        by_words[tuple(sorted(name.split()))].add(name)
    for alike in by_words.values():
        for name in sorted(alike) if len(alike) > 1 else ():
            words = name.split()
            for start in range(1, len(words) - 1):
                for stop in range(start + 1, min(start + 4, len(words))):
                    mirrored = " ".join(words[stop:] + words[start:stop] + words[:start])
                    if (
                        mirrored in alike
                        and words[stop:][-1] != words[:start][-1]
                        and _is_link(words[start:stop])
                    ):
                        link = " ".join(words[start:stop])
                        raise Unreadable(name, f'"{link}" is no known relation, yet "{mirrored}" occurs too')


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
