"""A user's mesh file, checked and rewritten so that Blender's importers read the shape that it holds.

Blender keeps coordinates as float32, which at survey coordinates is a grid of half a metre. So a shape that
lies far from the origin is moved there first.
"""

import codecs
import json
import math
import re
import struct
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import numpy as np

_FAR = 100  # times the shape's own extent
_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_PLY_TYPES |= {"float": "f4", "double": "f8"}
_ABOUT_LOOKS = re.compile("texture|material|image|light", re.IGNORECASE)  # in the name of a glTF extension


class BadMesh(Exception):
    """A file that holds no usable surface."""


def prepared(path: Path) -> bytes:
    """The contents to hand to Blender in place of the file's own."""
    data = path.read_bytes()
    try:
        match path.suffix.lower():
            case ".obj":
                return _moved_text(_checked_obj(data, path), "v")
            case ".stl":
                is_text = data.lstrip().startswith(b"solid") and data.isascii()
                return _moved_text(data.decode(), "vertex") if is_text else data
            case ".ply":
                return _moved_ply(data)
            case _:
                return _bare_gltf(data, path.parent)
    except (ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
        raise BadMesh(f"the mesh {path} cannot be read ({error})") from error


def _offset(points: np.ndarray) -> np.ndarray:
    """What to take from (n, 3) points: the first of them if they are far away, else nothing."""
    if len(points) and abs(points[0]).max() > _FAR * np.ptp(points, axis=0).max():
        return np.array(points[0])
    return np.zeros(3)


def _checked_obj(data: bytes, path: Path) -> str:
    """An OBJ file's text.

    Blender skips a line that starts with a byte-order mark, reads a bad number as 0 and drops a face with
    an unknown vertex. Each would give another shape without a word.
    """
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ").split("\n")
    vertices = 0
    for number, line in enumerate(lines, 1):
        kind, *fields = line.partition("#")[0].split() or [""]
        try:
            if kind == "v":
                vertices += 1
                sound = len(fields) >= 3 and all(math.isfinite(float(field)) for field in fields[:3])
            else:
                sound = kind != "f" or all(0 < abs(int(field.split("/")[0])) <= vertices for field in fields)
        except ValueError:
            sound = False
        if not sound:
            what = "three numbers with decimal points" if kind == "v" else "numbers of vertices above it"
            raise BadMesh(f'the mesh {path} has "{line.strip()[:60]}" on line {number}, not {what}')
    return "\n".join([*lines, ""])


def _moved_text(text: str, keyword: str) -> bytes:
    """A file whose vertices are lines like "KEYWORD x y z"."""
    vertex = re.compile(rf"^[ \t]*{keyword}[ \t]+(\S+)[ \t]+(\S+)[ \t]+([^\s#]+)", re.MULTILINE)
    offset = _offset(np.array(vertex.findall(text), float))

    def moved(match: re.Match[str]) -> str:
        return " ".join([keyword, *map(str, np.array(match.groups(), float) - offset)])

    return (vertex.sub(moved, text) if offset.any() else text).encode()


def _moved_ply(data: bytes) -> bytes:
    """A PLY file, as text or binary, whose first element is the vertices."""
    header = re.match(rb".*?end_header[ \t]*\r?\n", data, re.DOTALL)
    if header is None:
        raise ValueError("it has no PLY header")
    head, body = header[0], data[header.end() :]
    element = re.split(r"^element\s+", head.decode(errors="replace"), flags=re.MULTILINE)[1]
    name, count = element.split()[0], int(element.split()[1])
    properties = re.findall(r"^property\s+(\w+)\s+(\w+)", element, re.MULTILINE)
    if name != "vertex" or any(kind == "list" for kind, _ in properties):
        return data
    if re.search(rb"format\s+ascii", head):
        *lines, rest = body.split(b"\n", count)
        table = np.array([line.split() for line in lines], object).reshape(count, -1)
        axes = [[name for _, name in properties].index(axis) for axis in "xyz"]
        points = table[:, axes].astype(float)
        table[:, axes] = (points - _offset(points)).astype(bytes)
        return head + b"\n".join([*map(b" ".join, table), rest])
    order: Literal["<", ">"] = ">" if b"big_endian" in head else "<"
    layout = np.dtype(
        [(name, np.dtype(_PLY_TYPES.get(kind, kind)).newbyteorder(order)) for kind, name in properties]
    )
    vertices = np.frombuffer(body, layout, count).copy()
    offset = _offset(np.stack([vertices[axis] for axis in "xyz"], axis=1).astype(float))
    for axis, by in zip("xyz", offset, strict=True):
        vertices[axis] = vertices[axis] - by
    return head + vertices.tobytes() + body[vertices.nbytes :]


def _bare_gltf(data: bytes, folder: Path) -> bytes:
    """A glTF or GLB file without its materials, so that no extension for textures is required."""
    if not data.startswith(b"glTF"):
        return json.dumps(_geometry_only(json.loads(data), folder)).encode()
    (length,) = struct.unpack_from("<I", data, 12)
    text = json.dumps(_geometry_only(json.loads(data[20 : 20 + length]), folder)).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + length :]
    return data[:8] + struct.pack("<I", 12 + len(chunks)) + chunks


def _geometry_only(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    for key in ("materials", "textures", "images", "samplers"):
        document.pop(key, None)
    for key in {"extensionsRequired", "extensionsUsed"} & document.keys():
        document[key] = [name for name in document[key] if not _ABOUT_LOOKS.search(name)]
    for mesh in document.get("meshes", []):
        for primitive in mesh["primitives"]:
            primitive.pop("material", None)
            primitive.get("extensions", {}).pop("KHR_materials_variants", None)
    for buffer in document.get("buffers", []):
        if not buffer.get("uri", "data:").startswith("data:"):  # the copy lies in another folder
            buffer["uri"] = f"{quote(str(folder))}/{buffer['uri']}"
    return document
