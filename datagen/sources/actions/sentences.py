"""A user's sentence as tokens, in which a verb or a noun of several words is one token."""

from leaveout.datagen.video.words import Words, noun_forms, tokenize, verb_forms

_Mention = list[int]  # the indices of the tokens that together say a label


def label_words(verb: str, noun: str) -> Words:
    """The sentence of an action that has none: its verb, then its noun."""
    return Words((verb, noun), 0, 1, (0,), (1,))


def sentence_words(sentence: str, verb: str, noun: str) -> Words | None:
    """Find the hyphenated labels in a sentence. None if it does not say both.

    "Turning the tap on" becomes "turn-on the tap", and "wash the cutting boards" "wash the cutting-board".
    """
    tokens = tokenize(sentence)
    nouns = _noun_mentions(tokens, noun.split("-"))
    verbs = _verb_mentions(tokens, verb.split("-"))
    pairs = [(v, n) for v in verbs for n in nouns if not set(v) & set(n)]
    if not pairs:
        return None
    # The noun's fullest mention counts, and the verb usually comes before it.
    main_verb, main_noun = min(pairs, key=lambda pair: (-len(pair[1]), pair[1] < pair[0], pair))

    candidates = [("verb", main_verb), ("noun", main_noun)]
    candidates += [("noun", mention) for mention in nouns]
    candidates += [("verb", mention) for mention in verbs]
    role_by_start: dict[int, str] = {}
    claimed: set[int] = set()
    for role, mention in candidates:
        if claimed.isdisjoint(mention):
            role_by_start[mention[0]] = role
            claimed.update(mention)

    labels = {"verb": verb, "noun": noun}
    merged: list[str] = []
    places: dict[str, dict[int, int]] = {"verb": {}, "noun": {}}  # from an index of `tokens` to `merged`
    for index, token in enumerate(tokens):
        if index in role_by_start:
            role = role_by_start[index]
            places[role][index] = len(merged)
            merged.append(labels[role] if "-" in labels[role] else token)
        elif index not in claimed:
            merged.append(token)
    return Words(
        tuple(merged),
        places["verb"][main_verb[0]],
        places["noun"][main_noun[0]],
        tuple(places["verb"].values()),
        tuple(places["noun"].values()),
    )


def _noun_mentions(tokens: list[str], words: list[str]) -> list[_Mention]:
    """The last word in any form, with as many of the words before it as the sentence says."""
    *modifiers, main = words
    closed_forms = noun_forms("".join(words))  # "sauce pan" as "saucepan"
    mentions = []
    for end, token in enumerate(tokens):
        if token in noun_forms(main) or main in noun_forms(token):  # the label may be the plural
            start = end
            for modifier in reversed(modifiers):
                if start == 0 or tokens[start - 1] not in noun_forms(modifier):
                    break
                start -= 1
            mentions.append(list(range(start, end + 1)))
        elif token in closed_forms:
            mentions.append([end])
    return mentions


def _verb_mentions(tokens: list[str], words: list[str]) -> list[_Mention]:
    """The first word in any form, and the others after it in order: "turn the tap on"."""
    mentions = []
    for start, token in enumerate(tokens):
        if token not in verb_forms(words[0]):
            continue
        mention = [start]
        for later in range(start + 1, len(tokens)):
            if len(mention) < len(words) and tokens[later] in verb_forms(words[len(mention)]):
                mention.append(later)
        if len(mention) == len(words):
            mentions.append(mention)
    return mentions
