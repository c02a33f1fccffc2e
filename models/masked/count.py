"""The baseline that only counts: the commonest training pair for the visible words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from leaveout.models.masked.vocabulary import MASK, PAD


class Counts:
    """Ranks pairs by how often they filled the same masked sentence in training.

    Ties go to the pair that stood most often with its visible words, and then to the commoner pair.
    """

    def __init__(self, sentences: np.ndarray, answers: np.ndarray) -> None:
        self.pairs, numbers, self.overall = np.unique(
            answers, axis=0, return_inverse=True, return_counts=True
        )
        self.by_sentence: dict[tuple[int, ...], list[int]] = defaultdict(list)
        by_word = defaultdict(list)
        for sentence, number in zip(sentences.tolist(), numbers.ravel().tolist(), strict=True):
            self.by_sentence[_key(sentence)].append(number)
            for word in set(sentence) - {PAD, MASK}:
                by_word[word].append(number)
        self.by_word = {word: self._tally(found) for word, found in by_word.items()}
        self._known: dict[tuple[tuple[int, ...], int], np.ndarray] = {}

    def guess(self, sentence: Sequence[int], count: int) -> np.ndarray:
        """The first `count` verbs and nouns down the ranking: (2, count), padded if there are fewer."""
        key = _key(sentence)
        if (key, count) not in self._known:
            with_words = sum((self.by_word.get(word, 0) for word in set(key)), self._tally([]))
            ranking = np.lexsort((-self.overall, -with_words, -self._tally(self.by_sentence.get(key, []))))
            roles = [[*dict.fromkeys(words), *[PAD] * count] for words in self.pairs[ranking].T.tolist()]
            self._known[key, count] = np.array([words[:count] for words in roles])
        return self._known[key, count]

    def _tally(self, numbers: list[int]) -> np.ndarray:
        return np.bincount(np.array(numbers, np.int64), minlength=len(self.pairs))


def _key(sentence: Sequence[int]) -> tuple[int, ...]:
    return tuple(word for word in sentence if word != PAD)
