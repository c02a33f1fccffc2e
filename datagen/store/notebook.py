"""How a data set and a split show themselves in a notebook. All their text is escaped."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from leaveout.datagen.store.dataset import Dataset
    from leaveout.datagen.store.split import Split

_ROWS, _COLUMNS, _DESCRIPTIONS, _CHARACTERS, _PIXELS = 5, 20, 30, 80, 96  # the most that is shown


def dataset_html(dataset: Dataset) -> str:
    """Size, provenance and splits, above a few rows from all over the data set."""
    provenance = dataset.manifest.provenance
    rows = np.unique(np.linspace(0, len(dataset) - 1, _ROWS).astype(int))
    batch = dataset.read(rows, list(dataset.columns)[:_COLUMNS])
    lines = []
    for place, row in enumerate(rows):
        lines.append([str(row), *(_cell(name, values[place]) for name, values in batch.items())])
    heading = (
        f"<b>{escape(str(dataset.path))}</b>: {len(dataset):,} rows of {escape(provenance.kind)} data. "
        f"{escape(provenance.note)}<br>Splits: {escape(', '.join(dataset.splits) or 'none')}"
    )
    return f"<div><p>{heading}</p>{_table(['row', *batch], lines)}</div>"


def split_html(split: Split) -> str:
    """The parts' sizes, and what is held out."""
    lines = [f"Held out: {_some(split.held_out)}"]
    if split.val_held_out:
        lines.append(f"Held out for validation: {_some(split.val_held_out)}")
    details = "<br>".join(map(escape, [*lines, *split.notes]))
    sizes = _table(split.sizes, [[f"{n:,}" for n in split.sizes.values()]])
    return f"<div><p><b>Split {escape(split.name)}</b></p>{sizes}<p>{details}</p></div>"


def _some(descriptions: Sequence[str]) -> str:
    shown = ", ".join(descriptions[:_DESCRIPTIONS]) or "nothing"
    hidden = len(descriptions) - _DESCRIPTIONS
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _table(header: Iterable[str], lines: Iterable[Iterable[str]]) -> str:
    """The header is text, and the lines' cells are HTML."""
    html = "<tr>" + "".join(f"<th>{escape(name)}</th>" for name in header) + "</tr>"
    for line in lines:
        html += "<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>"
    return f"<table>{html}</table>"


def _cell(column: str, value: Any) -> str:
    if column == "image" and getattr(value, "dtype", None) == np.uint8:
        return _thumbnail(Image.fromarray(value))
    if isinstance(value, bytes):
        is_jpeg = value.startswith(b"\xff\xd8")
        return _thumbnail(Image.open(io.BytesIO(value))) if is_jpeg else f"{len(value):,} bytes"
    if isinstance(value, list):
        return f"{len(value):,} items"
    if isinstance(value, np.ndarray):
        if value.size > 8:
            return f"{value.dtype} {' × '.join(map(str, value.shape))}"
        value = np.array2string(value, precision=3, suppress_small=True)
    text = str(value)
    return escape(text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…")


def _thumbnail(image: Image.Image) -> str:
    image.thumbnail((_PIXELS, _PIXELS))
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=85)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
