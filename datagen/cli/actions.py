"""`datagen actions`."""

from pathlib import Path
from typing import Annotated

import typer

from leaveout import datagen
from leaveout.datagen.source import Source


def actions(
    root: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of videos or stills.")],
    labels: Annotated[Path, typer.Option(metavar="FILE", help="A table with the columns file, verb, noun.")],
    frames_per_action: Annotated[int, typer.Option(help="The most frames of one action, a row each.")] = 1,
    boxes: Annotated[str, typer.Option(metavar="none|grid", help="The regions of each frame.")] = "none",
    size: Annotated[int, typer.Option(help="The side of the stored pictures, in pixels.")] = 224,
    split: Annotated[
        str, typer.Option(metavar="novel|random|participant", help="The split to add.")
    ] = "novel",
) -> Source:
    """Your own videos or stills, with a table of verbs and nouns."""
    return datagen.Actions(root, labels, frames_per_action, boxes, size, split)
