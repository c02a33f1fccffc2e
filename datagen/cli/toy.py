"""`datagen toy`."""

from typing import Annotated

import typer

from leaveout import datagen
from leaveout.datagen.source import Source


def toy(
    n: Annotated[int, typer.Option(help="Rows.")] = 9000,
    noise: Annotated[float, typer.Option(help="Standard deviation of the noise.")] = 0.05,
    rotate: Annotated[float, typer.Option(metavar="DEGREES", help="Entangle the dimensions.")] = 0.0,
    partial: Annotated[
        bool, typer.Option("--partial", help="Drop a word from training descriptions.")
    ] = False,
) -> Source:
    """Synthetic five-dimensional vectors of colour, material and shape."""
    return datagen.Toy(n, noise, rotate, partial)
