"""One Parquet file, written a row group at a time."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from leaveout.datagen.errors import require
from leaveout.datagen.export.rows import RowStream
from leaveout.datagen.store.manifest import Column

pa = require("pyarrow", "tables")
pq = require("pyarrow.parquet", "tables")

_KEY = b"leaveout"
# The layout in which Hugging Face's `datasets` keeps an image.
_FILE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def write_parquet(stream: RowStream, path: Path, about: dict[str, Any]) -> None:
    columns = stream.columns
    images = {name: {"_type": "Image"} for name in ("image", "mask", "frame") if name in columns}
    metadata = {_KEY: json.dumps(about), b"huggingface": json.dumps({"info": {"features": images}})}
    schema = pa.schema([(name, _type(column)) for name, column in columns.items()], metadata)
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in stream.batches():
            arrays = [_array(batch[name], column) for name, column in columns.items()]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def is_export(path: Path) -> bool:
    try:
        return _KEY in (pq.read_schema(path).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def _type(column: Column) -> Any:
    if column.kind not in ("array", "ragged"):
        return {"text": pa.string(), "bytes": _FILE, "bytes-list": pa.list_(_FILE)}[column.kind]
    item = pa.from_numpy_dtype(np.dtype(column.dtype))
    for size in reversed(column.shape):
        item = pa.list_(item, size)
    return pa.list_(item) if column.kind == "ragged" else item


def _array(values: Any, column: Column) -> Any:
    match column.kind:
        case "array":
            return _nested(values)
        case "ragged":
            offsets = np.cumsum([0, *map(len, values)], dtype=np.int32)
            return pa.ListArray.from_arrays(offsets, _nested(np.concatenate(values)))
        case "bytes":
            values = [{"bytes": data} for data in values]
        case "bytes-list":
            values = [[{"bytes": data} for data in each] for each in values]
    return pa.array(values, _type(column))


def _nested(values: np.ndarray) -> Any:
    array = pa.array(values.reshape(-1))
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array
