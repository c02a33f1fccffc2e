"""From the phrases of `--leave-out` to held-out compositions."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.store.recipe import Recipe

ARTICLES = frozenset(("a", "an", "the"))


def quoted(items: Iterable[str], most: int = 12) -> str:
    """`"a", "b" and "c"`, cut short if it is long."""
    names = [f'"{item}"' for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def words_of(compositions: Iterable[str]) -> set[str]:
    """All words that occur."""
    return {word for composition in compositions for word in composition.split()}


def match_phrases(recipe: Recipe, compositions: Collection[str]) -> tuple[list[str], list[str]]:
    """The compositions that hold all words of some phrase, and notes on the phrases that were skipped."""
    vocabulary = {word.casefold() for word in words_of(compositions)}
    bags = {composition: Counter(composition.casefold().split()) for composition in compositions}
    held: set[str] = set()
    absent, needed = [], []
    for phrase in recipe.leave_out:
        words = [word for word in phrase.casefold().split() if word in vocabulary or word not in ARTICLES]
        wanted = Counter(words)
        matches = {composition for composition, bag in bags.items() if words and wanted <= bag}
        if not matches and not recipe.skip_absent:
            raise _no_match(phrase, [word for word in words if word not in vocabulary], vocabulary, bags)
        if not matches:
            absent.append(phrase)
        elif recipe.skip_absent and words_of(matches) - words_of(bags.keys() - held - matches):
            needed.append(phrase)
        else:
            held |= matches
    check_words_remain(sorted(held), bags.keys() - held)
    skipped = {"the data has no such rows": absent, "training would lose a word": needed}
    notes = [f"Not left out, as {why}: {quoted(phrases)}." for why, phrases in skipped.items() if phrases]
    return sorted(held), notes


def check_words_remain(held_out: Sequence[str], trained: Iterable[str]) -> None:
    """Refuse to hold out a composition with a word that training lacks."""
    for word in sorted(words_of(held_out) - words_of(trained)):
        takers = [composition for composition in held_out if word in composition.split()]
        remedy = "Keep one of them in training." if len(takers) > 1 else "Leave out something else."
        raise LeaveoutError(f'leaving out {quoted(takers)} leaves no training row with "{word}".\n{remedy}')


def _no_match(phrase: str, unknown: list[str], vocabulary: set[str], known: Iterable[str]) -> LeaveoutError:
    if unknown:
        remedy = f"No row has {quoted(unknown)}. Use words of the data: {quoted(sorted(vocabulary), 30)}."
    else:
        remedy = f"Use the words of one description, such as {quoted(sorted(known)[:3])}."
    return LeaveoutError(f'the leave-out "{phrase}" matches no description.\n{remedy}')
