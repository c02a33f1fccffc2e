"""One line of the benchmark table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """A measured value and its target. Speeds are ratios to a peer that ran in the same process run."""

    job: str
    beside: str
    value: float
    unit: str  # "× as fast", "× the time", "dB", "%", ..
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""  # the raw measurements

    @property
    def met(self) -> bool:
        """Whether the value is within its target."""
        low = self.at_least is None or self.value >= self.at_least
        return low and (self.at_most is None or self.value <= self.at_most)
