import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaveout.datagen.video.words import Unusable, find_words, head, one_word, tokenize


@pytest.mark.parametrize(
    ("narration", "verb", "noun", "verbs", "nouns"),
    [
        ("Open door.", "open", "door", [0], [1]),
        ("still picking up the knives", "pick-up", "knife", [1], [4]),
        ("pick-up cutting boards", "pick-up", "board:cutting", [0], [3]),
        ("continue chopping tomatoes", "chop", "tomato", [1], [2]),
        ("took berries out", "take-out", "berry", [0], [1]),
        ("dried the saucepan", "dry", "pan:sauce", [0], [2]),
        ("slicing a scissor", "slice", "scissors", [0], [2]),
        ("pour water into water jug", "pour", "water", [0], [1, 3]),
        ("cut onion on cutting board", "cut", "onion", [0, 3], [1]),
        ("peel the peels", "peel", "peel", [0], [2]),
        ("tap on to turn", "turn-on", "tap", [3], [0]),
    ],
)
def test_places_and_mentions(narration, verb, noun, verbs, nouns):
    words = find_words(narration, verb, noun)
    assert (words.verb_place, words.noun_place) == (verbs[0], nouns[0])
    assert (list(words.verb_mentions), list(words.noun_mentions)) == (verbs, nouns)


def test_a_compound_is_found_by_its_modifier():
    words = find_words("move pan beside frying pan", "move", "pan:frying")
    assert (words.noun_place, words.noun_mentions) == (4, (1, 4))


@pytest.mark.parametrize(
    ("narration", "verb", "noun", "reason"),
    [
        ("soap dish", "lather", "dish", "not say the verb"),
        ("take pancake", "take", "pan", "not say the noun"),
        ("take tapes", "take", "tap", "not say the noun"),
        ("take pan", "take", "", "not say the noun"),
        ("take s", "take", "", "not say the noun"),
        ("peel", "peel", "peel", "one word"),
    ],
)
def test_what_is_not_said_is_not_guessed(narration, verb, noun, reason):
    with pytest.raises(Unusable, match=reason):
        find_words(narration, verb, noun)


def test_labels_as_words():
    assert [head(label) for label in ("pick-up", "board:cutting", "V60")] == ["pick", "board", "v60"]
    assert [one_word(label) for label in ("turn-on", "liquid:washing:up")] == ["turn-on", "washing-up-liquid"]


@given(st.text())
def test_tokens_survive_being_stored_as_text(text):
    tokens = tokenize(text)
    assert " ".join(tokens).split() == tokens == tokenize(" ".join(tokens))


@given(st.permutations(["washing", "wash", "pan", "pans", "the", "up"]), st.integers(2, 6))
def test_every_form_is_a_mention_in_any_order(order, length):
    tokens = order[:length]
    verbs, nouns = ([i for i, token in enumerate(tokens) if stem in token] for stem in ("wash", "pan"))
    if not (verbs and nouns):
        with pytest.raises(Unusable):
            find_words(" ".join(tokens), "wash-up", "pan")
        return
    words = find_words(" ".join(tokens), "wash-up", "pan")
    assert (list(words.verb_mentions), list(words.noun_mentions)) == (verbs, nouns)
    assert words.verb_place in verbs and words.noun_place in nouns
