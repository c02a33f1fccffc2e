"""`models report`."""

from pathlib import Path
from typing import Annotated

import typer

from leaveout.datagen.support import note


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or folders that hold runs.")],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page.")] = Path("results/report.html"),
) -> None:
    """Write one self-contained page of tables, audits and pictures, and print its tables."""
    from leaveout.models.report.page import write_report

    print(write_report(runs, out))
    note(f"The report is in {out}")
