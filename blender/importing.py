"""Bringing a user's mesh file into the scene, by Blender's own importers."""

import codecs
import math
import tempfile
from pathlib import Path

import bpy


class BadMesh(Exception):
    """A file that holds no usable surface."""


def import_file(path: Path) -> None:
    """Add the file's objects to the scene. `.blend` files are not read: they can hold scripts."""
    try:
        match path.suffix.lower():
            case ".obj":
                with tempfile.NamedTemporaryFile(suffix=".obj") as copy:
                    copy.write(_plain_obj(path))
                    copy.flush()
                    bpy.ops.wm.obj_import(filepath=copy.name)
            case ".ply":
                bpy.ops.wm.ply_import(filepath=str(path))
            case ".stl":  # validation would silently move a coordinate that is not finite to 0
                bpy.ops.wm.stl_import(filepath=str(path), use_mesh_validate=False)
            case _:
                bpy.ops.import_scene.gltf(filepath=str(path), import_scene_extras=False)
    except (RuntimeError, OSError) as error:
        reason = str(error).strip().splitlines()[-1].removeprefix("Error: ").rstrip(".")
        raise BadMesh(f"the mesh {path} cannot be read ({reason})") from error


def _plain_obj(path: Path) -> bytes:
    """An OBJ file's text, checked.

    Blender skips a line that starts with a byte-order mark, reads a bad number as 0 and drops a face with
    an unknown vertex. Each would give another shape without a word.
    """
    data = path.read_bytes()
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
    return "\n".join([*lines, ""]).encode()
