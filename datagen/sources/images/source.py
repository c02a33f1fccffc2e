"""The `images` source."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar

import numpy as np

from leaveout.datagen.errors import LeaveoutError, check_range
from leaveout.datagen.pictures import UnreadableImage, image_size, load_image, load_photo
from leaveout.datagen.sheets import read_sheet
from leaveout.datagen.source import LostRows, Option, Plan, Provenance, Rows, Unit
from leaveout.datagen.sources.descriptions import names, words_by_column
from leaveout.datagen.sources.images.labels import describe_by_table
from leaveout.datagen.sources.images.listing import (
    Listing,
    Picture,
    describe_by_folder,
    find_images,
    printable,
)
from leaveout.datagen.store.files import sha256_file
from leaveout.datagen.store.photos import Photo
from leaveout.datagen.terminal import progress

FITS = ("pad", "crop", "stretch")
MAX_SIDE = 2048
_USUAL_SIDE = 224  # what pretrained encoders take
_UNIT_FILES = 256
_USUAL_COMPRESSION = 8


@dataclass(frozen=True)
class Images:
    """Your own images, with descriptions from their folders or from a table, all brought to one size.

    Args:
        root: The images, in a folder for each description unless there are labels.
        labels: A CSV, TSV or xlsx table of file names and descriptions.
        group: Keep images together in a split: a column of the labels, or a regular expression whose
            brackets match the part that their names share.
        words: The columns of the labels that describe an image.
        size: The longer side, or WIDTHxHEIGHT, in pixels.
        fit: What to do with an image of another shape: pad, crop or stretch it.
        raw: Store pixels, not image files: exact and faster to read, but many times as large.
    """

    root: Annotated[Path, Option(metavar="DIR", positional=True)]
    labels: Annotated[Path | None, Option(metavar="FILE")] = None
    group: Annotated[str | None, Option(metavar="COLUMN_OR_PATTERN")] = None
    words: Annotated[Sequence[str], Option(metavar="COLUMN,..")] = ()
    size: Annotated[int | str | None, Option(metavar="N|WxH", shown_default="at most 224")] = None
    fit: Annotated[str, Option(metavar="pad|crop|stretch")] = "pad"
    raw: bool = False

    name: ClassVar[str] = "images"

    def __post_init__(self) -> None:
        object.__setattr__(self, "root", Path(self.root).absolute())
        object.__setattr__(self, "words", names(self.words))
        if self.words and self.labels is None:
            raise LeaveoutError("--words names columns of a table of labels.\nGive that table with --labels.")
        if self.fit not in FITS:
            raise LeaveoutError(f'--fit is "{self.fit}".\nGive one of: {", ".join(FITS)}.')
        for side in self._sides():
            check_range("--size", side, 8, MAX_SIDE)

    def plan(self, seed: int) -> Plan:
        listing = self._list()
        pictures = listing.pictures
        digests, sizes = self._inspect(pictures)
        size = self._common_size(sizes)
        units: list[Unit] = []
        for start in range(0, len(pictures), _UNIT_FILES):
            span = slice(start, start + _UNIT_FILES)
            fingerprint = hashlib.sha256(ascii((size, pictures[span], digests[span])).encode()).hexdigest()
            units.append(
                Unit(f"part_{len(units):06d}", (pictures[span], size), fingerprint, len(digests[span]))
            )
        if listing.absent:
            units.append(Unit("absent", listing.absent, size=0))
        columns = {
            "text": "the description",
            "composition": "the description's content words",
            "image": "upright sRGB pixels (height, width, 3)",
            "file": "the image's path under the folder",
        }
        if self.group:
            columns["group"] = "images with the same value stay in one part of a split"
        compositions = sorted({picture.composition for picture in pictures})
        return Plan(
            settings={
                "described_by": "labels" if self.labels else "folders",
                "words": list(self.words),
                "group": self.group,
                "size": self._sides() or None,
                "fit": self.fit,
                **({"raw": True} if self.raw else {}),
            },
            units=units,
            columns=columns,
            provenance=Provenance("user-supplied", "A user's images."),
            compositions=compositions,
            attributes=words_by_column(self.words, compositions) if len(self.words) > 1 else {},
            key=("file",),
            libraries=("pillow",),
            counts=dict(listing.counts),
            notes=[
                *listing.notes,
                f"Images are stored at {size[0]} x {size[1]}; --size and --fit change that.",
            ],
            disk_bytes=len(pictures) * size[0] * size[1] * 3 // (1 if self.raw else _USUAL_COMPRESSION),
        )

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows | LostRows]:
        if unit.name == "absent":
            yield from map(LostRows, unit.spec)
            return
        pictures, size = unit.spec
        for picture in pictures:
            try:
                image = self._load(self.root / picture.file, size)
            except UnreadableImage as error:
                yield LostRows(f"{printable(picture.file)} {error.reason}.")
                continue
            yield {
                "text": [picture.text],
                "composition": [picture.composition],
                "image": image,
                "file": [printable(picture.file)],
                **({"group": [picture.group]} if self.group else {}),
            }

    def _load(self, file: Path, size: tuple[int, int]) -> np.ndarray | list[Photo]:
        """A column of one row."""
        if self.raw:
            return load_image(file, size, self.fit)[None]
        return [load_photo(file, size, self.fit)]

    def _list(self) -> Listing:
        listing = Listing()
        files = find_images(self.root, listing)
        column = None
        if self.labels is None:
            describe_by_folder(self.root, files, listing)
        else:
            sheet = read_sheet(self.labels, self.words)
            listing.notes += sheet.notes
            if self.group and (sheet.has(self.group) or re.fullmatch(r"[\w ]+", self.group)):
                column = self.group
            describe_by_table(sheet, files, self.words, column, listing)
        if self.group and not column:
            listing.pictures = _group_by_name(listing.pictures, self.group)
        return listing

    def _inspect(self, pictures: list[Picture]) -> tuple[list[str], list[tuple[int, int]]]:
        """Every file's digest, and the sizes of those that open. `rows` reports the others."""
        digests, sizes, failure = [""] * len(pictures), [], None
        with progress(len(pictures), "Checking files", "file") as advance:
            for i, picture in enumerate(pictures):
                try:
                    sizes.append(image_size(self.root / picture.file))
                    digests[i] = sha256_file(self.root / picture.file)
                except UnreadableImage as error:
                    failure = error
                advance(1)
        if failure and not sizes:
            raise failure
        return digests, sizes

    def _sides(self) -> list[int]:
        if self.size is None:
            return []
        if not re.fullmatch(r"\d{1,9}([x×]\d{1,9})?", str(self.size).lower()):
            raise LeaveoutError(
                f'--size is "{self.size}".\nGive the longer side, as 128, or both, as 320x240.'
            )
        return [int(side) for side in re.findall(r"\d+", str(self.size))]

    def _common_size(self, sizes: list[tuple[int, int]]) -> tuple[int, int]:
        """The images' median shape. They are enlarged only on request."""
        sides = self._sides()
        if len(sides) == 2:
            return sides[0], sides[1]
        median = np.median(sizes, axis=0)
        longer = sides[0] if sides else min(_USUAL_SIDE, median.max())
        width, height = (max(1, round(side * longer / median.max())) for side in median)
        return width, height


def _group_by_name(pictures: list[Picture], pattern: str) -> list[Picture]:
    """The group is what the pattern's brackets match in the file's name, or else all that it matches."""
    example = "Give --group a regular expression whose brackets match the shared part, such as '(.*)_crop'."
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise LeaveoutError(f'"{pattern}" is not a regular expression ({error}).\n{example}') from error
    grouped = []
    for picture in pictures:
        path = printable(picture.file)
        match = regex.search(path if "/" in pattern else PurePosixPath(path).name)
        if not match or not (group := "_".join(filter(None, match.groups())) or match[0]):
            raise LeaveoutError(f'--group "{pattern}" does not match the name of {path}.\n{example}')
        grouped.append(picture._replace(group=group))
    if len(grouped) > 1 and len({picture.group for picture in grouped}) == 1:
        raise LeaveoutError(
            f'--group "{pattern}" puts every image in one group, "{grouped[0].group}".\n{example}'
        )
    return grouped
