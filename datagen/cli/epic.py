"""`datagen epic` and `datagen download epic`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from leaveout import datagen
from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.source import Source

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
    demo_actions: Annotated[
        int | None, typer.Option(help="The size of the synthetic kitchen.  [default: 2400; analogy: 1200]")
    ] = None,
    demo: Annotated[
        str,
        typer.Option(
            metavar="kitchen|analogy", help="In analogy, a verb's look depends on the noun's class."
        ),
    ] = "kitchen",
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
        demo=demo,
    )


def download_epic(
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill, which then serves as --root.")],
    participants: _Participants = "",
    videos: Annotated[
        str,
        typer.Option(
            metavar="P01_01,..", help="These videos, beside any --participants.", show_default=False
        ),
    ] = "",
    kinds: Annotated[
        str, typer.Option(metavar="videos,rgb-frames,object-images", help="One or more.")
    ] = "videos",
    edition: Annotated[
        str, typer.Option(metavar="55|100", help="55 is the labelled videos of 2018; 100 is all.")
    ] = "55",
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A copy of the files and of their md5.csv.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Accept the licence and the size without a question.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="State the licence and the size, and stop.")
    ] = False,
) -> None:
    """Download EPIC-KITCHENS' videos or frames, with checksums. Run it again to resume."""
    from leaveout.datagen.sources.epic import download

    def confirm() -> bool:
        if yes or dry_run:
            return not dry_run
        if not sys.stdin.isatty():
            raise LeaveoutError(
                "there is no terminal to ask on.\nAdd --yes to accept the licence and the size."
            )
        return typer.confirm("Accept the licence and download?", abort=True, err=True)

    files = download.download_epic(
        to,
        participants=participants,
        videos=videos,
        kinds=kinds,
        edition=edition,
        mirror=mirror,
        confirm=confirm,
    )
    if files:
        print(f"{to}: {len(files):,} checked {'file' if len(files) == 1 else 'files'}.")
