"""Photos, which are stored as image files and read as pixels."""

import io
from dataclasses import dataclass

import numpy as np

_FORMATS = ("PNG", "WEBP")  # beside JPEG


@dataclass(frozen=True)
class Photo:
    """A row's value in a column of photos. `read` gives such a column as an array.

    Args:
        encoded: A JPEG, PNG or WebP file, upright and in sRGB.
        size: Its (width, height), which is the same in every row.
    """

    encoded: bytes
    size: tuple[int, int]


def decode_photo(encoded: bytes, out: np.ndarray) -> None:
    """Decode a stored file into `out`. Raises ValueError or OSError if it is not a photo of that shape."""
    if encoded.startswith(b"\xff\xd8"):
        import simplejpeg  # decodes straight into the batch, and lets other threads run meanwhile

        shape = simplejpeg.decode_jpeg(encoded, "RGB", buffer=out).shape
        if shape != out.shape:
            raise ValueError(f"the photo has the shape {shape}, not {out.shape}")
    else:
        from PIL import Image

        with Image.open(io.BytesIO(encoded), formats=_FORMATS) as image:
            out[:] = image.convert("RGB")
