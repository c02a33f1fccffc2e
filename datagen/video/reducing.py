"""A user's verb and noun, as the pair that a data set of actions calls them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from leaveout.datagen.video.words import head, narrated_verb, noun_forms, one_word, tokenize, verb_forms


class LabelReducer:
    """Reduces labels as the data set's source did: to head words, or to whole hyphenated words.

    With head words, "put down" is `put`, and "board:cutting" and "cutting board" are `board`. With EPIC's
    classes or `datagen actions`, they are `put-down` and `cutting-board`. An inflected word, such as
    "carrots", becomes the data set's lemma.

    Args:
        settings: The data set's `manifest.settings`.
        pairs: Its verbs and nouns.
    """

    def __init__(self, settings: Mapping[str, Any], pairs: Iterable[tuple[str, str]]) -> None:
        self._heads = settings.get("compositions") == "heads"
        verbs, nouns = zip(*pairs, strict=True)
        self.verbs, self.nouns = frozenset(verbs), frozenset(nouns)
        self._verb_of_form = _lemmas(self.verbs, verb_forms, inflected=0)
        self._noun_of_form = _lemmas(self.nouns, noun_forms, inflected=-1)

    def reduce(self, verb: str, noun: str, narration: str = "") -> tuple[str, str]:
        """The pair in the data set's words. A word that it lacks is only reduced.

        Args:
            verb: The verb's label, as EPIC-KITCHENS or a person spells it.
            noun: The noun's label.
            narration: The row's narration, if the labels come from EPIC's table of actions.
        """
        if not self._heads:
            verb, noun = one_word(verb), one_word(noun)
        elif narration:
            verb, noun = narrated_verb(narration, verb, noun, self.verbs), head(noun)
        elif ":" in noun:
            verb, noun = head(verb), head(noun)
        else:  # in spoken order, a noun's head comes last
            verb, noun = head(verb), "".join(tokenize(noun)[-1:])
        return self._verb_of_form.get(verb, verb), self._noun_of_form.get(noun, noun)


def _lemmas(labels: frozenset[str], forms: Callable[[str], frozenset[str]], inflected: int) -> dict[str, str]:
    """The label of each form. `inflected` is the index of the word that changes: "turning-on", "tea-cups"."""
    lemmas = {}
    for label in sorted(labels):
        words = label.split("-")
        for form in forms(words[inflected]):
            changed = words.copy()
            changed[inflected] = form
            lemmas["-".join(changed)] = label
    return lemmas | {label: label for label in labels}
