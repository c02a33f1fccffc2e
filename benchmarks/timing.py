"""Measuring time and memory."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def median_seconds(jobs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Run the jobs in turn, once to warm up and then `rounds` times, so that noise hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def command_cost(*command: object) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of its largest process."""
    # A child's peak starts from its parent's size, so a bare Python stands between us and the command.
    launcher = (
        "import resource, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", launcher, *map(str, command)])
    return time.perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
