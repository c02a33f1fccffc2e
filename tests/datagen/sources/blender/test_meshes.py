"""Users' own meshes."""

import base64
import json
import struct
from contextlib import closing

import numpy as np
import pytest

import datagen
from leaveout.blender.quality import QUALITIES
from leaveout.blender.shot import Shot
from leaveout.datagen.errors import LeaveoutError
from leaveout.datagen.sources.blender import Blender
from leaveout.datagen.sources.blender.process import BlenderProcess

# A lopsided tetrahedron with z up, far from the origin and in millimetres.
POINTS = np.array([(0, 0, 0), (400, 0, 0), (100, 300, 0), (50, 50, 700)], np.float32) + 1000
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]
Y_UP = POINTS[:, [0, 2, 1]] * np.float32([1, 1, -1])


def obj(points=Y_UP):
    lines = [f"v {x} {y} {z}" for x, y, z in points] + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in FACES]
    return "\r\n".join([*lines, "mtllib absent.mtl", ""]).encode("utf-8-sig")


def ply():
    header = ["ply", "format ascii 1.0", "element vertex 4", *(f"property float {axis}" for axis in "xyz")]
    header += ["element face 4", "property list uchar int vertex_indices", "end_header"]
    lines = [f"{x} {y} {z}" for x, y, z in POINTS] + [f"3 {a} {b} {c}" for a, b, c in FACES]
    return "\n".join([*header, *lines, ""]).encode()


def stl():
    facets = (bytes(12) + POINTS[list(face)].tobytes() + bytes(2) for face in FACES)
    return bytes(80) + struct.pack("<I", 4) + b"".join(facets)


def gltf():
    data = Y_UP[np.ravel(FACES)].tobytes()
    uri = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": uri, "byteLength": len(data)}],
    }
    return json.dumps(document).encode()


def glb():
    text = gltf() + b" " * (-len(gltf()) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


def test_every_format_gives_the_same_upright_shape(tmp_path):
    files = {write.__name__: tmp_path / f"thé pot.{write.__name__}" for write in (obj, ply, stl, gltf, glb)}
    for write in (obj, ply, stl, gltf, glb):
        files[write.__name__].write_bytes(write())
    with closing(BlenderProcess(96, 96, files)) as process:
        masks = [process.render(Shot(word, (200, 0, 0), size=1.0), QUALITIES["draft"])[1] for word in files]
    assert all((mask != masks[0]).sum() <= 1 for mask in masks)
    widths = masks[0].sum(axis=1)[masks[0].any(axis=1)]
    assert 20 <= len(widths) <= 28  # 2 units high, at about 12 pixels a unit
    assert widths.argmax() > len(widths) / 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("words.obj", b"not a mesh\n", "has no faces"),
        ("line.obj", obj(Y_UP * (1, 0, 0)), "has no faces"),
        ("comma.obj", obj().replace(b".0", b",0"), "line 1"),
        ("index.obj", obj() + b"f 1 2 99", "line 10"),
        ("cut.glb", glb()[:60], "cannot be read"),
        ("nan.stl", stl()[:96] + struct.pack("<f", np.nan) + stl()[100:], "not finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_mesh_is_refused_before_any_work(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LeaveoutError, match=f"{name}.*{message}"):
        datagen.generate(Blender(1, "draft", shapes=[tmp_path / name]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_changed_mesh_rebuilds_its_own_rows_only(tmp_path):
    def make(folder, points):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "My Tent.OBJ").write_bytes(obj(points))
        source = Blender(
            1, "draft", colors="red", shapes=f"cube,{tmp_path / folder}/My Tent.OBJ", resolution=64
        )
        dataset = datagen.generate(source, tmp_path / "out")
        assert sorted(set(dataset.column("text"))) == ["a red cube", "a red my-tent"]
        return [
            (shard.sha256, (dataset.path / shard.path).stat().st_ino) for shard in dataset.manifest.shards
        ]

    before, after = make("first", Y_UP), make("second", Y_UP * (3, 1, 1))
    assert before[0] == after[0]
    assert before[1][0] != after[1][0]
    assert str(tmp_path) not in (tmp_path / "out" / "manifest.json").read_text()
