"""Bringing a user's mesh file into the scene, by Blender's own importers."""

import tempfile
from pathlib import Path

import bpy

from leaveout.blender.meshfiles import BadMesh, prepared


def import_file(path: Path) -> None:
    """Add the file's objects to the scene. `.blend` files are not read: they can hold scripts."""
    suffix = path.suffix.lower()
    try:
        with tempfile.NamedTemporaryFile(suffix=suffix) as copy:
            copy.write(prepared(path))
            copy.flush()
            match suffix:
                case ".obj":
                    bpy.ops.wm.obj_import(filepath=copy.name)
                case ".ply":
                    bpy.ops.wm.ply_import(filepath=copy.name)
                case ".stl":  # validation would silently move a coordinate that is not finite to 0
                    bpy.ops.wm.stl_import(filepath=copy.name, use_mesh_validate=False)
                case _:
                    bpy.ops.import_scene.gltf(filepath=copy.name, import_scene_extras=False)
    except (RuntimeError, OSError) as error:
        reason = str(error).strip().splitlines()[-1].removeprefix("Error: ").rstrip(".")
        raise BadMesh(f"the mesh {path} cannot be read ({reason})") from error
