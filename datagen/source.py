"""What a source of data is: it plans independent units of work, and turns one unit into rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from leaveout.datagen.store.recipe import Recipe

if TYPE_CHECKING:
    import numpy as np

Rows = Mapping[str, Any]
"""Columns of equal length. Each is a numeric array (rows first), or a list with one item a row:
a `str`, a `bytes`, a numeric array whose first axis may vary, or a list of `bytes`."""


@dataclass(frozen=True)
class Unit:
    """A piece of work that is made, stored and resumed as one."""

    name: str  # letters, digits and underscores; rows are numbered through the units in name order
    spec: Any = None  # whatever `Source.rows` needs; sent to workers, never stored
    fingerprint: str = ""  # of the inputs that it reads: the unit is made again when this changes
    size: int = 1  # expected rows, for the progress bar


@dataclass(frozen=True)
class Count:
    """Something to tally in the manifest and on the terminal, such as a reason for dropping rows."""

    what: str
    n: int = 1


@dataclass(frozen=True)
class Loss:
    """Rows that a damaged input cost. The rest is kept, and the next run tries the unit again."""

    message: str  # stored in the manifest, so it holds no absolute path


@dataclass(frozen=True)
class Provenance:
    """Where rows come from. `kind` stands beside every figure measured on them."""

    kind: Literal["synthetic", "constructed", "simulated", "real", "user-supplied"]
    note: str


@dataclass(frozen=True)
class Plan:
    """All that is known of a data set before any row is made."""

    settings: Mapping[str, Any]  # all that affects rows, as JSON; no paths, workers or split options
    units: Sequence[Unit]
    columns: Mapping[str, str]  # each column's meaning, with its unit
    provenance: Provenance
    split: Recipe = field(default_factory=Recipe)
    compositions: Sequence[str] = ()  # if known already, a bad leave-out is refused before any work
    dimensions: Sequence[str] = ()  # the names of the `vector` column's dimensions
    factors: Sequence[str] = ()  # columns that hold true generative factors
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # "color": ["red", ..], for audits
    key: Sequence[str] = ()  # columns that together name a sample, which may lie in one part only
    libraries: Sequence[str] = ()  # distributions whose versions the manifest records
    counts: Mapping[str, int] = field(default_factory=dict)  # tallies made while planning
    notes: Sequence[str] = ()  # stored and printed
    disk_bytes: int = 0  # an estimate, held against the free disk


class Source(Protocol):
    """A validated, picklable config. If it has a `close()` method, that is called when the work ends."""

    @property
    def name(self) -> str:
        """The source's name in the manifest, and its default folder under `datasets/`."""

    def plan(self, seed: int) -> Plan:
        """Check the inputs and list the work."""

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows | Count | Loss]:
        """Yield the unit's rows, in as many pieces as suits. `rng` is seeded by (seed, unit name)."""
