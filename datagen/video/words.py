"""Where a narration says its verb and its noun.

The labels give lemmas (`pick-up`, `board:cutting`) and the narrations inflect them ("picking up cutting
boards"). Spelling rules make each lemma's forms, so no word is ever guessed from its ending.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

_IRREGULAR_VERBS = {
    "bend": "bent", "bite": "bit bitten", "blow": "blew blown", "break": "broke broken", "bring": "brought",
    "choose": "chose chosen", "do": "did done", "draw": "drew drawn", "drink": "drank drunk",
    "eat": "ate eaten", "feel": "felt", "find": "found", "freeze": "froze frozen", "get": "got gotten",
    "give": "gave given", "go": "went gone", "grind": "ground", "hang": "hung", "hold": "held",
    "keep": "kept", "lay": "laid", "leave": "left", "light": "lit", "make": "made", "see": "saw seen",
    "shake": "shook shaken", "slide": "slid", "spin": "spun", "stick": "stuck", "sweep": "swept",
    "take": "took taken", "tear": "tore torn", "throw": "threw thrown", "tie": "tying",
    "unfreeze": "unfroze unfrozen", "wear": "wore worn", "wring": "wrung", "write": "wrote written",
}  # fmt: skip
_OPENINGS = ("and", "then", "now", "i", "i'm", "am", "still", "continue", "keep", "don't")  # before a verb
_NO_VERBS = (
    "a",
    "an",
    "the",
    "another",
    "some",
    "more",
    "my",
    "on",
    "off",
    "in",
    "out",
    "up",
    "down",
    "with",
)


@dataclass(frozen=True)
class Words:
    """A narration's tokens, with the places of its verb and its noun among them."""

    tokens: tuple[str, ...]
    verb_place: int
    noun_place: int
    verb_mentions: tuple[int, ...]  # every token that would give the word away, its place included
    noun_mentions: tuple[int, ...]


class Unusable(Exception):
    """An action that gives no sample. The message is the reason that it is counted under."""


def tokenize(text: str) -> list[str]:
    """Lower-case words, without punctuation. A hyphen parts two words, as it does in the labels."""
    text = unicodedata.normalize("NFKC", text).replace("İ", "i").lower().replace("’", "'")
    return re.findall(r"[^ ']+(?:'[^ ']+)*", "".join(map(_in_a_word, text)))


@cache
def _in_a_word(character: str) -> str:
    """Letters, digits and marks (Hindi's vowels) stay. Invisible characters go, and others part words."""
    category = unicodedata.category(character)
    if category[0] in "LMN" or character == "'":
        return character
    return "" if category == "Cf" else " "


def head(label: str) -> str:
    """A label's main word: `pick` of `pick-up`, `board` of `board:cutting`."""
    return next(iter(tokenize(label)), "")


def one_word(label: str) -> str:
    """A whole label as one word, in spoken order: `board:cutting` is `cutting-board`."""
    main, _, modifiers = label.partition(":")
    return "-".join(tokenize(modifiers) + tokenize(main))


def narrated_verb(narration: str, verb: str, noun: str, known_verbs: frozenset[str]) -> str:
    """The head of the label `verb`; or, if the narration does not say that, the verb that it starts with.

    Annotators labelled "open tap" as `turn-on`. `known_verbs` give an inflected first word its lemma.
    """
    tokens = tokenize(narration)
    if verb_forms(head(verb)).intersection(tokens):
        return head(verb)
    first = next((i for i, token in enumerate(tokens) if token not in _OPENINGS), None)
    if first is None or first in _noun_places(tokens, noun) or tokens[first] in _NO_VERBS:
        return head(verb)
    lemmas = [lemma for lemma in known_verbs if tokens[first] in verb_forms(lemma)]
    if lemmas:
        return min(lemmas, key=lambda lemma: (len(lemma), lemma))  # "use", though "used" is a label too
    if tokens[first] in tokenize(noun):  # a modifier, as in "wooden spoon"
        return head(verb)
    return tokens[first]


def find_words(narration: str, verb: str, noun: str) -> Words:
    """Place the labels `verb` and `noun` in the narration, or raise `Unusable`."""
    tokens = tokenize(narration)
    verbs = [i for i, token in enumerate(tokens) if token in verb_forms(head(verb))]
    nouns = _noun_places(tokens, noun)
    if not verbs:
        raise Unusable("the narration does not say the verb")
    if not nouns:
        raise Unusable("the narration does not say the noun")
    pairs = [(v, n) for v in verbs for n in nouns if v != n]
    if not pairs:
        raise Unusable("the verb and the noun are one word")
    modifiers = tokenize(noun)[1:]

    def unusual(pair: tuple[int, int]) -> tuple[bool, int, bool, int]:
        v, n = pair
        return n < v, v, not set(tokens[max(0, n - 1) : n]) & set(modifiers), n

    verb_place, noun_place = min(pairs, key=unusual)
    noun_mentions = tuple(n for n in nouns if n != verb_place)
    verb_mentions = tuple(v for v in verbs if v not in noun_mentions)
    return Words(tuple(tokens), verb_place, noun_place, verb_mentions, noun_mentions)


def _noun_places(tokens: list[str], label: str) -> list[int]:
    if not (parts := tokenize(label)):
        return []
    main, *modifiers = parts
    forms = noun_forms(main)
    closed = {modifier + form for modifier in modifiers for form in forms}  # `pan:sauce` as "saucepan"
    return [
        i
        for i, token in enumerate(tokens)
        if token in forms or token in closed or main in noun_forms(token)  # a label may be the plural
    ]


@cache
def noun_forms(lemma: str) -> frozenset[str]:
    forms = {lemma, lemma + "s", lemma + "'s"}
    if lemma.endswith(("s", "x", "z", "ch", "sh", "o", "i")):
        forms.add(lemma + "es")
    if re.search(r"[^aeiou]y$", lemma):
        forms.add(lemma[:-1] + "ies")
    forms.add(re.sub(r"fe?$", "ves", lemma))
    return frozenset(forms)


@cache
def verb_forms(lemma: str) -> frozenset[str]:
    if not lemma:
        return frozenset()
    stems = {lemma}
    if lemma.endswith("e"):
        stems.add(lemma[:-1])
    if re.search(r"[^aeiou][aeiou][^aeiouwxy]$", lemma):
        stems.add(lemma + lemma[-1])
    forms = {lemma, lemma + "s", lemma + "es", *_IRREGULAR_VERBS.get(lemma, "").split()}
    forms |= {stem + ending for stem in stems for ending in ("ing", "ed")}
    if re.search(r"[^aeiou]y$", lemma):
        forms |= {lemma[:-1] + "ies", lemma[:-1] + "ied"}
    return frozenset(forms)
