"""A description as a structure: objects with attributes, and relations between them.

"Red cube left of blue sphere" and "a blue sphere to the right of a red cube" are one structure.
"Blue cube left of red sphere" has the same words and is another.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

Phrase = tuple[str, ...]
"""One object's words: its attributes, then its noun. A leave-out's empty phrase is any object."""

Relation = tuple[int, str, int]
"""(0, "left of", 1) says that object 0 is left of object 1."""

# Each relation, and how it reads from the other object. A structure holds only the first of the two.
CONVERSES = {
    "left of": "right of",
    "in front of": "behind",
    "above": "below",
    "on top of": None,
    "inside": None,
    "on": None,
    "in": None,
    "next to": "next to",
    "near": "near",
}


@dataclass(frozen=True, eq=False)
class Structure:
    """Objects, and relations between them. Two structures are equal whatever order they list things in.

    Args:
        objects: Each object's words, with the noun last.
        relations: Each is (object's number, a key of `CONVERSES`, other object's number).
    """

    objects: tuple[Phrase, ...]
    relations: tuple[Relation, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        """The wording that is stored as a composition."""
        phrases = [" ".join(words) for words in self.objects]
        clauses = []
        for first, name, second in self.relations:
            ends = [phrases[first], phrases[second]]
            if CONVERSES[name] == name:
                ends.sort()
            clauses.append(f"{ends[0]} {name} {ends[1]}")
        related = {number for first, _, second in self.relations for number in (first, second)}
        alone = [phrase for number, phrase in enumerate(phrases) if number not in related]
        return " and ".join(sorted(clauses) + sorted(alone))

    def entails(self, other: Structure) -> bool:
        """Whether `other` is true of every scene that this is true of. It may have fewer words or objects."""
        choices = []
        for wanted in other.objects:
            choices.append([number for number, words in enumerate(self.objects) if {*wanted} <= {*words}])
        for chosen in itertools.product(*choices):
            needed = {(chosen[first], name, chosen[second]) for first, name, second in other.relations}
            if len(set(chosen)) == len(chosen) and needed <= self._both_ways:
                return True
        return False

    def attribute_swaps(self) -> list[Structure]:
        """The other structures in which two objects have exchanged their attributes and kept their nouns."""
        swaps = []
        for first, second in itertools.combinations(range(len(self.objects)), 2):
            objects = list(self.objects)
            objects[first] = self.objects[second][:-1] + self.objects[first][-1:]
            objects[second] = self.objects[first][:-1] + self.objects[second][-1:]
            swaps.append(Structure(tuple(objects), self.relations))
        return [swap for swap in dict.fromkeys(swaps) if swap != self]

    def role_swaps(self) -> list[Structure]:
        """The other structures in which two objects have changed places around their relation."""
        swaps = []
        for number, (first, name, second) in enumerate(self.relations):
            relations = list(self.relations)
            relations[number] = (second, name, first)
            swaps.append(Structure(self.objects, tuple(relations)))
        return [swap for swap in dict.fromkeys(swaps) if swap != self]

    @cached_property
    def _both_ways(self) -> frozenset[Relation]:
        """The relations, with a symmetric one such as "next to" in both directions."""
        mirrored = [
            (second, name, first) for first, name, second in self.relations if CONVERSES[name] == name
        ]
        return frozenset([*self.relations, *mirrored])

    @cached_property
    def _key(self) -> tuple[tuple[Phrase, ...], tuple[Relation, ...]]:
        """The objects in alphabetical order, and the relations under the numbering that sorts first."""
        objects = [(*sorted(words[:-1]), *words[-1:]) for words in self.objects]
        alike = [[i for i, words in enumerate(objects) if words == kind] for kind in sorted(set(objects))]
        numberings = []
        for orders in itertools.product(*map(itertools.permutations, alike)):
            place = list(itertools.chain(*orders)).index
            numberings.append(
                sorted((place(first), name, place(second)) for first, name, second in self._both_ways)
            )
        return tuple(sorted(objects)), tuple(min(numberings))
