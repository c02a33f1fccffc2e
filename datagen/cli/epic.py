"""`datagen epic` and `datagen download epic`."""

from pathlib import Path
from typing import Annotated

import typer

import datagen
from datagen.source import Source

_Participants = Annotated[
    str, typer.Option(metavar="P01,..", help="Only these participants.  [default: all]", show_default=False)
]


def epic(
    root: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Videos, RGB frames or object images, in either official layout."),
    ] = None,
    annotations: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The CSV files of EPIC-KITCHENS-55 or -100.  [default: under --root]"
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="novel|random|participant", help="The split to add. Nothing is extracted again."
        ),
    ] = "novel",
    frames: Annotated[
        str,
        typer.Option(
            metavar="keyframe|boxed|none", help="One frame an action, every boxed frame, or text alone."
        ),
    ] = "keyframe",
    boxes: Annotated[
        str,
        typer.Option(
            metavar="auto|official|detector|none",
            help="auto is official where the table is there, else none.",
        ),
    ] = "auto",
    compositions: Annotated[
        str, typer.Option(metavar="heads|classes", help="Pair the labels' head words, or their classes.")
    ] = "heads",
    media: Annotated[
        str,
        typer.Option(
            metavar="auto|videos|rgb-frames|object-images", help="What to read, if a video has several."
        ),
    ] = "auto",
    participants: _Participants = "",
    detector: Annotated[
        str,
        typer.Option(
            metavar="NAME|DIR", help="The model for --boxes detector, on Hugging Face or in a folder."
        ),
    ] = "facebook/detr-resnet-50",
    threshold: Annotated[float, typer.Option(help="The detector's lowest score for a box.")] = 0.5,
    demo_actions: Annotated[int, typer.Option(help="The size of the synthetic kitchen.")] = 2400,
) -> Source:
    """Narrated actions of EPIC-KITCHENS, with their frames and object boxes.

    With neither --root nor --annotations, a small synthetic kitchen is made, into datasets/epic-demo.
    """
    return datagen.Epic(
        root=root,
        annotations=annotations,
        split=split,
        frames=frames,
        boxes=boxes,
        compositions=compositions,
        media=media,
        participants=participants,
        detector=detector,
        threshold=threshold,
        demo_actions=demo_actions,
    )
