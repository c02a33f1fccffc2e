"""The child process: `python -m blender SCRATCH_FOLDER`. It makes that folder, and removes it.

It reads one JSON request a line from standard input. Each reply, on standard output, is a line of JSON and
then as many bytes as its "bytes" says. A reply with "error" is something that the user can mend.

| request                                           | reply                                      |
|---------------------------------------------------|--------------------------------------------|
| {"width", "height", "files", "device"}, the first | {"device"}: the one that will render       |
| {"inspect": shape}                                | {"digest"} of the shape's geometry         |
| {"shot", "layers"}                                | the image's bytes and then the mask's      |
"""

import hashlib
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Reply = tuple[dict[str, Any], bytes]
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"


def listen(requests: "queue.SimpleQueue[dict[str, Any]]", scratch: Path) -> None:
    """Queue the requests. Input ends when the parent does, however it died: then stop, even in mid-render."""
    try:
        for line in sys.stdin.buffer:
            requests.put(json.loads(line))
    finally:
        # A running render would write into the folder again. exec ends its threads first.
        os.execv(sys.executable, [sys.executable, "-IS", "-c", _REMOVE, str(scratch)])


def serve(requests: Iterator[dict[str, Any]], scratch: Path) -> Iterator[Reply]:
    """Answer each request in turn."""
    setup = next(requests)
    try:
        from leaveout.blender import shapes
    except ImportError as error:
        message = (
            f"Blender's bpy could not be loaded ({error}).\nOn Debian or Ubuntu it needs: "
            "apt-get install libxrender1 libxi6 libxkbcommon0 libsm6 libgl1 libxfixes3"
        )
        yield {"error": message}, b""
        return
    from leaveout.blender.meshfiles import BadMesh
    from leaveout.blender.quality import CPU, Layer
    from leaveout.blender.render import GPU_BACKENDS, Renderer
    from leaveout.blender.shot import SceneObject, Shot
    from leaveout.blender.stage import Stage

    stage = Stage(setup["files"])
    renderer = Renderer(stage, setup["width"], setup["height"], scratch)
    backends = {"cpu": (), "cuda": ("OPTIX", "CUDA")}.get(setup["device"], GPU_BACKENDS)
    gpu = renderer.use_gpu(backends)
    if gpu is None and setup["device"] not in ("auto", "cpu"):
        message = (
            f"--device {setup['device']} was asked for, but Cycles finds no such GPU.\nUse --device auto."
        )
        yield {"error": message}, b""
        return
    yield {"device": gpu or CPU}, b""

    for request in requests:
        try:
            if "inspect" in request:
                mesh, vertices = stage.mesh(request["inspect"])
                geometry = vertices.tobytes() + shapes.triangles_of(mesh).tobytes()
                yield {"digest": hashlib.sha256(geometry).hexdigest()}, b""
            else:
                layers = tuple(Layer(**layer) for layer in request["layers"])
                others = tuple(SceneObject(**other) for other in request["shot"].pop("others", ()))
                image, mask = renderer.render(Shot(**request["shot"], others=others), layers)
                yield {}, image.tobytes() + mask.tobytes()
        except BadMesh as error:
            yield (
                {"error": f"{error}.\nExport it again as a surface of faces, or take it out of --shapes."},
                b"",
            )


def main() -> None:
    scratch = Path(sys.argv[1])
    scratch.mkdir(0o700)  # here, since a parent that is killed cannot remove what it made
    # Blender prints from C, past sys.stdout, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    listener = threading.Thread(target=listen, args=(requests, scratch), daemon=True)
    listener.start()
    try:
        for header, body in serve(iter(requests.get, None), scratch):
            replies.write(json.dumps({**header, "bytes": len(body)}).encode() + b"\n" + body)
            replies.flush()
    except BrokenPipeError:
        listener.join()  # the parent is gone, and the listener is tidying up
    except Exception:
        traceback.print_exc()
    os._exit(1)  # bpy may crash in an orderly exit


if __name__ == "__main__":
    main()
