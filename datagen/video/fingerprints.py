"""Hashes that tell whether a unit's inputs have changed since it was made."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

_SAMPLES = 17
_SAMPLE_BYTES = 65536


def digest_of(*inputs: object) -> str:
    """A hash of values, by their `repr`."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def file_samples(path: Path) -> Iterator[bytes]:
    """A file's size and evenly spaced pieces of it, since reading a terabyte of video would take hours."""
    size = path.stat().st_size
    yield str(size).encode()
    with path.open("rb") as file:
        for place in range(_SAMPLES):
            file.seek(max(0, size - _SAMPLE_BYTES) * place // (_SAMPLES - 1))
            yield file.read(_SAMPLE_BYTES)
