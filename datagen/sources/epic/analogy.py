"""A variant of the synthetic kitchen in which analogy should pay: a positive control for ARTNet.

- The 12 nouns form 4 classes of 3, `NOUN_CLASSES`. The food shows the noun, as in the plain kitchen.
- A verb has another look on each class, and the nouns of a class share it. A look is one of the 10 tools,
  painted in its class's colour. The tools are dealt anew for each class, so the same tool shows four
  different verbs. Neither the tool's shape nor its colour gives the verb; only the two together do.
- All 120 pairs are equally frequent. Of 1,200 actions a pair has 10, and about 7 in training.
- The split holds out one noun in 20 of the 40 looks, so the look's other two nouns are in training.
  Those rows, with the same verb on another noun of the class, are a new pair's right references.
- A narration is just its verb and its noun, and the food and the tool are both always boxed. So neither
  words nor the number of regions can mislead the retrieval of references.
"""

from dataclasses import dataclass

import numpy as np

from leaveout.datagen.sources.epic.kitchen import Film, Take, into_films
from leaveout.datagen.sources.epic.scenes import Scene
from leaveout.datagen.sources.epic.sprites import TOOLS, Colour, Sprite

ACTIONS = 1200
FEWEST_ACTIONS = 360  # three of each pair: for training, validation and the test

CLASSES = {
    "long": ("aubergine", "carrot", "cucumber"),
    "round": ("apple", "lemon", "tomato"),
    "pale": ("egg", "mushroom", "potato"),
    "lobed": ("broccoli", "onion", "pepper"),
}
NOUN_CLASSES = {noun: name for name, nouns in CLASSES.items() for noun in nouns}

_PAINTS = {"long": (40, 110, 255), "round": (255, 50, 220), "pale": (0, 240, 220), "lobed": (255, 30, 30)}
_TOOL_STEP = 3  # from one class to the next, each verb moves on by this many tools


@dataclass(frozen=True)
class AnalogyTake(Take):
    """An action whose tool depends on its verb and on its noun's class."""

    def scene(self) -> Scene:
        return Scene(self.verb, self.noun, self.seed, look(self.verb, NOUN_CLASSES[self.noun]))


def tool_of(verb: str, noun_class: str) -> str:
    """The key in `TOOLS` of the tool that shows this verb on this class."""
    tools = list(TOOLS)
    steps = _TOOL_STEP * list(CLASSES).index(noun_class)
    return tools[(tools.index(verb) + steps) % len(tools)]


def look(verb: str, noun_class: str) -> Sprite:
    """What the verb looks like on every noun of the class."""
    paint = _PAINTS[noun_class]
    return [(_painted(colour, paint), points) for colour, points in TOOLS[tool_of(verb, noun_class)]]


def write_script(actions: int, seed: int) -> dict[str, Film]:
    """What happens in each video: every pair in turn, and then shuffled."""
    rng = np.random.default_rng(seed)
    pairs = [(verb, noun) for verb in TOOLS for noun in NOUN_CLASSES]
    takes = []
    for number in rng.permutation(actions):
        verb, noun = pairs[number % len(pairs)]
        takes.append(AnalogyTake(verb, noun, f"{verb} {noun}", int(rng.integers(2**62)), tool_boxed=True))
    return into_films(takes)


def held_out_pairs(seed: int) -> tuple[str, ...]:
    """For each verb, one noun from each of two classes."""
    rng = np.random.default_rng([seed, 1])
    pairs = []
    for verb in TOOLS:
        for noun_class in rng.choice(list(CLASSES), 2, replace=False):
            pairs.append(f"{verb} {rng.choice(CLASSES[noun_class])}")
    return tuple(sorted(pairs))


def _painted(colour: Colour, paint: Colour) -> Colour:
    """The paint's hue at the colour's brightness, so that the parts of a tool stay apart."""
    brightness = 0.3 + 0.7 * max(colour) / 255
    red, green, blue = (round(channel * brightness) for channel in paint)
    return red, green, blue
