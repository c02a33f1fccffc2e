"""Meshes: the built-in shapes and users' files, each standing on the floor at size 1."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from leaveout.blender.importing import import_file
from leaveout.blender.meshfiles import BadMesh
from leaveout.blender.repairing import repair

Mesh = Any  # a bpy.types.Mesh


def _capsule() -> None:
    bpy.ops.mesh.primitive_uv_sphere_add(segments=48, ring_count=31)
    for vertex in bpy.context.object.data.vertices:
        vertex.co.z += math.copysign(0.8, vertex.co.z)


# How to add each shape, and the width of the bevel that rounds its edges.
_BUILT_IN: dict[str, tuple[Callable[[], Any], float]] = {
    "cube": (lambda: bpy.ops.mesh.primitive_cube_add(), 0.1),
    "sphere": (lambda: bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=32), 0),
    "cylinder": (lambda: bpy.ops.mesh.primitive_cylinder_add(vertices=64), 0.07),
    "cone": (lambda: bpy.ops.mesh.primitive_cone_add(vertices=64), 0.05),
    "pyramid": (
        lambda: bpy.ops.mesh.primitive_cone_add(vertices=4, radius1=1.3, rotation=(0, 0, math.pi / 4)),
        0.04,
    ),
    "torus": (
        lambda: bpy.ops.mesh.primitive_torus_add(major_segments=64, minor_segments=24, minor_radius=0.4),
        0,
    ),
    "capsule": (_capsule, 0),
    "monkey": (lambda: bpy.ops.mesh.primitive_monkey_add(rotation=(0, 0, math.pi / 4)), 0),
}


def built_in(name: str) -> Mesh:
    """Make one of the built-in shapes."""
    add, bevel = _BUILT_IN[name]
    before = set(bpy.data.objects)
    add()
    if bevel:
        modifier = bpy.context.object.modifiers.new("round", "BEVEL")
        modifier.width, modifier.segments = bevel, 5
    if name == "monkey":
        bpy.context.object.modifiers.new("smooth", "SUBSURF").levels = 2
    points, triangles = _take_triangles(before)
    return _mesh(_standing(points), _sorted(triangles))


def from_file(path: Path) -> Mesh:
    """Read all surfaces of a file as one shape, without their materials."""
    before = set(bpy.data.objects)
    import_file(path)
    points, triangles = _take_triangles(before)
    if not np.isfinite(points).all():
        raise BadMesh(f"the mesh {path} has coordinates that are not finite")
    a, b, c = points[triangles].swapaxes(0, 1)
    if not np.cross(b - a, c - a).any():
        raise BadMesh(f"the mesh {path} has no faces")
    points, triangles = repair(_standing(points), triangles)
    return _mesh(points, _sorted(triangles))


def vertices_of(mesh: Mesh) -> np.ndarray:
    """The (n, 3) positions of a mesh's vertices."""
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    return points.reshape(-1, 3).astype(np.float64)


def triangles_of(mesh: Mesh) -> np.ndarray:
    """The (n, 3) vertex numbers of a mesh's triangles."""
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return corners.reshape(-1, 3)


def _take_triangles(before: set[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Remove the objects that are not in `before`. Return their (n, 3) vertices and (m, 3) triangles."""
    added = [thing for thing in bpy.data.objects if thing not in before]
    graph = bpy.context.evaluated_depsgraph_get()
    corners = [np.empty((0, 3))]
    for thing in added:
        if thing.type == "MESH" and thing.visible_get():
            mesh, matrix = thing.evaluated_get(graph).data, np.array(thing.matrix_world)
            points = (vertices_of(mesh)[:, None] * matrix[:3, :3]).sum(axis=2) + matrix[:3, 3]
            corners.append(points[triangles_of(mesh).ravel()])
    bpy.data.batch_remove(added)
    # Formats that repeat a vertex for each face are welded here, so that they can be shaded smoothly.
    points, triangles = np.unique(np.concatenate(corners), axis=0, return_inverse=True)
    return points, triangles.reshape(-1, 3)


def _sorted(triangles: np.ndarray) -> np.ndarray:
    """Blender's order of faces can change from one process to the next, and with it the images' last bits."""
    from_lowest = (triangles.argmin(axis=1, keepdims=True) + np.arange(3)) % 3
    return np.unique(np.take_along_axis(triangles, from_lowest, axis=1), axis=0)


def _standing(points: np.ndarray) -> np.ndarray:
    """Scale to the largest that fits a cylinder of radius 1 and height 2, as CLEVR does with its cube."""
    low, high = points.min(axis=0), points.max(axis=0)
    points = points - (*(low + high)[:2] / 2, low[2])
    points /= max(np.hypot(points[:, 0], points[:, 1]).max(), points[:, 2].max() / 2)
    points[:, 2] += 0.002  # a face that lies in the floor's plane would flicker with it
    return points


def _mesh(points: np.ndarray, triangles: np.ndarray) -> Mesh:
    """A mesh that is shaded smoothly, but for its sharp edges."""
    mesh = bpy.data.meshes.new("shape")
    mesh.from_pydata(points.tolist(), [], triangles.tolist())
    mesh.validate()
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=math.radians(35))
    # Weighted by area, so that a large flat face stays flat up to its rounded edge.
    holder = bpy.data.objects.new("holder", mesh)
    bpy.context.collection.objects.link(holder)
    modifier = holder.modifiers.new("normals", "WEIGHTED_NORMAL")
    modifier.keep_sharp = True
    mesh = bpy.data.meshes.new_from_object(holder.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    bpy.data.objects.remove(holder)
    return mesh
