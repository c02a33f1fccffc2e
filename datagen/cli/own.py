"""`datagen images` and `datagen table`: a user's own data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leaveout.datagen.source import Source


def images(
    folder: Annotated[
        Path,
        Argument(metavar="DIR", help="Images, in a folder for each description unless there are --labels."),
    ],
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV, TSV or xlsx table of file names and descriptions.")
    ] = None,
    group: Annotated[
        str | None,
        Option(
            metavar="COLUMN_OR_PATTERN",
            help="Keep images together in a split: a column of the labels, or a regular expression "
            "whose brackets match the part that their names share.",
        ),
    ] = None,
    words: Annotated[
        str, Option(metavar="COLUMN,..", help="The columns of the labels that describe an image.")
    ] = "",
    size: Annotated[
        str | None,
        Option(metavar="N|WxH", help="The longer side, or both, in pixels.", show_default="at most 224"),
    ] = None,
    fit: Annotated[
        str, Option(metavar="pad|crop|stretch", help="What to do with an image of another shape.")
    ] = "pad",
) -> Source:
    """Your own images, with descriptions from their folders or from a table."""
    from leaveout.datagen.sources.images import Images

    return Images(folder, labels, group, words, size, fit)


def table(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A CSV, TSV or xlsx table, with a row for each sample.")
    ],
    words: Annotated[str, Option(metavar="COLUMN,..", help="The columns whose values describe a row.")],
    features: Annotated[
        str, Option(metavar="COLUMN,..", help="The numeric columns.", show_default="every measurement")
    ] = "",
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Keep rows with the same value together in a split.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="The decimal mark, if the table leaves it open.")
    ] = None,
) -> Source:
    """Your own table: some columns give the words, and numeric ones the vector."""
    from leaveout.datagen.sources.table import Table

    return Table(file, words, features, group, decimal)
