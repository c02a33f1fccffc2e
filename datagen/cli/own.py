"""`datagen images` and `datagen table`: a user's own data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leaveout.datagen.source import Source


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
