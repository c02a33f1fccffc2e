"""One line of the benchmark table."""

from dataclasses import dataclass

HEADER = "| job | beside | result | target | | measured |\n|---|---|---|---|---|---|"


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


def line(result: Result) -> str:
    """A row of the table."""
    bounds = [f"{sign} {x:g}" for sign, x in (("≥", result.at_least), ("≤", result.at_most)) if x is not None]
    verdict = "" if not bounds else "met" if result.met else "**missed**"
    value = f"{result.value:,.{2 if result.value < 10 else 1}f} {result.unit}"
    return f"| {' | '.join([result.job, result.beside, value, ', '.join(bounds), verdict, result.detail])} |"
