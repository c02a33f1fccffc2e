"""The baseline that only counts: the commonest training pair for the visible words."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from models.masked.vocabulary import MASK, PAD

Pair = tuple[int, int]


class Counts:
    """Ranks pairs by how often they filled the same masked sentence in training.

    Then come the pairs that stood with any of its visible words, and then all the rest.
    """

    def __init__(self, sentences: np.ndarray, answers: np.ndarray) -> None:
        self.by_sentence: dict[tuple[int, ...], Counter[Pair]] = defaultdict(Counter)
        self.by_word: dict[int, Counter[Pair]] = defaultdict(Counter)
        overall: Counter[Pair] = Counter()
        for sentence, (verb, noun) in zip(sentences.tolist(), answers.tolist(), strict=True):
            by_word = (self.by_word[word] for word in set(sentence) - {PAD, MASK})
            for counter in (self.by_sentence[_key(sentence)], overall, *by_word):
                counter[verb, noun] += 1
        self.overall = _ranked(overall)
        self._known: dict[tuple[tuple[int, ...], int], np.ndarray] = {}

    def guess(self, sentence: Sequence[int], count: int) -> np.ndarray:
        """The first `count` verbs and nouns down the ranking: (2, count), padded if there are fewer."""
        key = _key(sentence)
        if (key, count) not in self._known:
            with_words: Counter[Pair] = Counter()
            for word in set(key):
                with_words.update(self.by_word.get(word, {}))
            ranking = [*_ranked(self.by_sentence.get(key, Counter())), *_ranked(with_words), *self.overall]
            roles = [list(dict.fromkeys(words)) for words in zip(*ranking, strict=True)]
            self._known[key, count] = np.array([(words + [PAD] * count)[:count] for words in roles])
        return self._known[key, count]


def _key(sentence: Sequence[int]) -> tuple[int, ...]:
    return tuple(word for word in sentence if word != PAD)


def _ranked(counter: Counter[Pair]) -> list[Pair]:
    return sorted(counter, key=lambda pair: (-counter[pair], pair))
