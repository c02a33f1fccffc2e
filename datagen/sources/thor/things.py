"""The one mapping from the simulator's object metadata to words and vectors."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

DIMENSIONS = ("mass", "temperature", "toggled", "broken", "dirty", "shape")
ADJECTIVES = (
    *("light", "heavy", "cold", "room-temperature", "hot"),
    *("switched-on", "switched-off", "broken", "unbroken", "dirty", "clean"),
)
HEAVY_ABOVE = 0.4  # kg

_TEMPERATURES = {"Cold": ("cold", 0.0), "RoomTemp": ("room-temperature", 0.5), "Hot": ("hot", 1.0)}
_FLAGS = {
    "pickupable": "pickupable",
    "toggleable": "toggleable",
    "breakable": "breakable",
    "dirtyable": "dirtyable",
    "toggled": "isToggled",
    "broken": "isBroken",
    "dirty": "isDirty",
}


class Thing(NamedTuple):
    """An object in one state, without its place in a scene."""

    type: str
    mass: float  # kg, to three places: the simulator's 0.4 is 0.4000000059
    temperature: str = "RoomTemp"
    pickupable: bool = False
    toggleable: bool = False
    breakable: bool = False
    dirtyable: bool = False
    toggled: bool = False
    broken: bool = False
    dirty: bool = False

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Thing":
        """Raises a ValueError that names the field which is wrong."""
        kind, mass = metadata.get("objectType"), metadata.get("mass")
        temperature = metadata.get("temperature", metadata.get("ObjectTemperature"))  # the latter in 2.x
        if not isinstance(kind, str) or not kind.strip():
            raise ValueError(f"has the objectType {kind!r}, which is not a name")
        if not isinstance(mass, int | float) or isinstance(mass, bool) or not 0 <= mass < math.inf:
            raise ValueError(f"has the mass {mass!r}, which is not a number of kilograms")
        if not isinstance(temperature, str) or temperature not in _TEMPERATURES:
            raise ValueError(f"has the temperature {temperature!r}, which is not Cold, RoomTemp or Hot")
        flags = {name: metadata.get(key) or False for name, key in _FLAGS.items()}
        for name, value in flags.items():
            if value not in (True, False):
                raise ValueError(f"has the {_FLAGS[name]} {value!r}, which is neither true nor false")
        return cls(kind.strip(), round(mass, 3), temperature, *map(bool, flags.values()))

    @property
    def noun(self) -> str:
        return "-".join(self.type.lower().split())

    def adjectives(self) -> list[str]:
        """Every attribute word that is true of it."""
        words = []
        if self.mass > 0:  # a static object has mass 0, and is not light
            words.append("heavy" if self.mass > HEAVY_ABOVE else "light")
        words.append(_TEMPERATURES[self.temperature][0])
        if self.toggleable or self.toggled:
            words.append("switched-on" if self.toggled else "switched-off")
        words.append("broken" if self.broken else "unbroken")
        if self.dirtyable or self.dirty:
            words.append("dirty" if self.dirty else "clean")
        return words

    def vector(self, shape: int) -> tuple[float, ...]:
        warmth = _TEMPERATURES[self.temperature][1]
        return min(self.mass, 1), warmth, self.toggled, self.broken, self.dirty, shape

    def states(self) -> list["Thing"]:
        """Every state that the simulator's actions can bring it to, its own included."""
        choices = itertools.product(
            _TEMPERATURES if self.pickupable else [self.temperature],  # by a fridge or a heater
            (False, True) if self.toggleable else [self.toggled],
            (False, True) if self.breakable else [self.broken],
            (False, True) if self.dirtyable else [self.dirty],
        )
        return [
            self._replace(temperature=temperature, toggled=toggled, broken=broken, dirty=dirty)
            for temperature, toggled, broken, dirty in choices
        ]
