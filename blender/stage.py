"""The scene: a grey floor, three lights, a camera and the objects. It is built once and then only changed."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from leaveout.blender import shapes
from leaveout.blender.layers import to_linear
from leaveout.blender.shot import LENS_MM, Point, SceneObject, Shot

# Together these give a face that looks up about the colour that was asked for.
SKY = 0.3
FLOOR = 0.25
# Which of a shot's lights each lamp is, and its watts. A sample picks one lamp, all with equal chance,
# so the key light is two lamps: it is sampled twice as often, and four divide the samples evenly.
LAMPS = ((0, 2300.0), (0, 2300.0), (1, 1050.0), (2, 1200.0))
LAMP_DIAMETER = 9
LAMP_DISTANCE = 3  # times CLEVR's, so that an object is lit much the same wherever it stands
MATERIALS = {
    "rubber": {"Metallic": 0.0, "Roughness": 0.7, "Specular IOR Level": 0.2},
    "metal": {"Metallic": 1.0, "Roughness": 0.35, "Specular IOR Level": 0.5},
}


class Stage:
    """Blender's one scene. Building a new one for each image is slow, and leaks memory."""

    def __init__(self, files: dict[str, str]) -> None:
        """`files` maps the names of users' shapes to their mesh files."""
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = bpy.context.scene
        self._files = files
        self._meshes: dict[str, tuple[shapes.Mesh, np.ndarray]] = {}

        self.scene.world = bpy.data.worlds.new("sky")
        self.scene.world.color = (SKY,) * 3
        bpy.ops.mesh.primitive_plane_add(size=2000)
        floor, shader = _material("ShaderNodeBsdfDiffuse")
        shader.inputs["Color"].default_value = (FLOOR, FLOOR, FLOOR, 1)
        bpy.context.object.data.materials.append(floor)

        lens = bpy.data.cameras.new("camera")
        lens.lens, lens.sensor_fit = LENS_MM, "VERTICAL"
        lens.clip_end = 2000
        self.scene.camera = self._add(lens)
        self._lamps = []
        for _, watts in LAMPS:
            lamp = bpy.data.lights.new("lamp", "AREA")
            lamp.shape, lamp.energy, lamp.size = "DISK", watts, LAMP_DIAMETER
            self._lamps.append(self._add(lamp))

        self._slots: list[_Slot] = []

    def mesh(self, shape: str) -> tuple[shapes.Mesh, np.ndarray]:
        """A shape's mesh and its vertices, made on first use."""
        if shape not in self._meshes:
            mesh = (
                shapes.from_file(Path(self._files[shape])) if shape in self._files else shapes.built_in(shape)
            )
            self._meshes[shape] = mesh, shapes.vertices_of(mesh)
        return self._meshes[shape]

    def arrange(self, shot: Shot) -> list[np.ndarray]:
        """Set all that a shot decides, and return each object's (n, 3) vertices in the scene."""
        while len(self._slots) < len(shot.objects):
            self._slots.append(_Slot(self._add(bpy.data.meshes.new("nothing")), len(self._slots) + 1))
        for slot in self._slots[len(shot.objects) :]:
            slot.hide()
        _aim(self.scene.camera, shot.camera)
        for lamp, (light, _) in zip(self._lamps, LAMPS, strict=True):
            _aim(lamp, np.multiply(shot.lights[light], LAMP_DISTANCE))
        in_use = zip(self._slots, shot.objects, strict=False)
        return [slot.show(wanted, *self.mesh(wanted.shape)) for slot, wanted in in_use]

    def _add(self, data: Any) -> Any:
        thing = bpy.data.objects.new(data.name, data)
        self.scene.collection.objects.link(thing)
        return thing


class _Slot:
    """A Blender object that shows the first, second or a later object of each shot, in paint of its own."""

    def __init__(self, holder: Any, number: int) -> None:
        self._holder = holder
        self._holder.pass_index = number  # its value in the mask
        self._paint, self._shader = _material("ShaderNodeBsdfPrincipled")
        self._painted: dict[str, shapes.Mesh] = {}

    def show(self, wanted: SceneObject, mesh: shapes.Mesh, vertices: np.ndarray) -> np.ndarray:
        """Take the object's shape, place and paint, and return its (n, 3) vertices in the scene."""
        if wanted.shape not in self._painted:
            self._painted[wanted.shape] = mesh.copy()
            self._painted[wanted.shape].materials.append(self._paint)
        if self._holder.data != self._painted[wanted.shape]:
            self._holder.data = self._painted[wanted.shape]
        if self._holder.hide_render:
            self._holder.hide_render = False
        turn = math.radians(wanted.rotation)
        self._holder.location = (wanted.x, wanted.y, 0)
        self._holder.rotation_euler = (0, 0, turn)
        self._holder.scale = (wanted.size,) * 3
        for name, value in {"Base Color": (*to_linear(wanted.rgb), 1), **MATERIALS[wanted.material]}.items():
            self._shader.inputs[name].default_value = value
        x, y, z = vertices.T * wanted.size
        cos, sin = math.cos(turn), math.sin(turn)
        return np.stack([wanted.x + cos * x - sin * y, wanted.y + sin * x + cos * y, z], axis=1)

    def hide(self) -> None:
        """Take no part in the next render."""
        self._holder.hide_render = True


def _material(kind: str) -> tuple[Any, Any]:
    """A material of one shader node, and that node."""
    material = bpy.data.materials.new(kind)
    material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    shader, output = tree.nodes.new(kind), tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(shader.outputs[0], output.inputs["Surface"])
    return material, shader


def _aim(thing: Any, place: Point | np.ndarray) -> None:
    """Put a camera or a lamp at `place`, upright and facing the origin."""
    thing.location = place
    thing.rotation_euler = thing.location.to_track_quat("Z", "Y").to_euler()
