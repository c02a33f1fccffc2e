"""The child process that holds ai2thor's Controller. It answers each line of JSON with another.

It leads its own process group, Unity included, and kills that group when its parent or Unity is gone.
"""

import json
import os
import shlex
import signal
import sys
import threading
import time
from typing import Any


def _controller_class() -> Any:
    from ai2thor.controller import Controller

    class WatchedController(Controller):
        def start(self, *args: Any, **options: Any) -> Any:
            threading.Thread(target=self._watch_unity, daemon=True).start()
            return super().start(*args, **options)

        def prune_releases(self) -> None:
            """The Controller would delete the user's older builds under ~/.ai2thor."""

        def _watch_unity(self) -> None:
            while (unity := getattr(self.server, "unity_proc", None)) is None:
                time.sleep(0.01)
            unity.wait()
            _end()

    return WatchedController


def _end() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def _watch_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    _end()


class _Driver:
    def __init__(self, executable: str | None) -> None:
        self.controller: Any = None
        self.options = {
            # The Controller splits the path as a shell would.
            "local_executable_path": shlex.quote(executable) if executable else None,
            "headless": True,
            "x_display": os.environ.get("DISPLAY") or ":0",  # unused when headless, but None is a TypeError
            "server_timeout": None,  # the parent keeps the time
        }

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if not request:
            return self._prepare()
        try:
            event = self._reset(request["scene"]) if "scene" in request else self.controller.step(**request)
        except ValueError as error:
            cause = (
                str(error).strip().splitlines()[0].rstrip(".") if str(error).strip() else "no reason given"
            )
            remedy = "Check --scene." if "scene" in request else "Use a build of AI2-THOR 5."
            what = request.get("scene") or request["action"]
            return {"invalid": f"the simulator does not accept {what}: {cause}.\n{remedy}"}
        except OSError as error:
            return {"lost": f"failed ({error.strerror or type(error).__name__})"}
        except Exception:  # the Controller wraps every other fault in a RuntimeError or a bare Exception
            return {"lost": "exited"}
        plain = (str, int, float)  # bounding boxes are most of the metadata, and are not used
        objects = [
            {key: value for key, value in each.items() if isinstance(value, plain)}
            for each in event.metadata["objects"]
        ]
        return {"success": bool(event), "objects": objects}

    def _prepare(self) -> dict[str, Any]:
        try:
            _controller_class()(download_only=True, **self.options)
        except Exception as error:
            return {
                "invalid": f"ai2thor cannot get its Unity build ({' '.join(str(error).split())}).\n"
                "Give one with --executable, or leave out --live to use the embedded catalogue."
            }
        return {"success": True, "objects": []}

    def _reset(self, scene: str) -> Any:
        if self.controller is not None:
            return self.controller.reset(scene)
        self.controller = _controller_class()(scene=scene, **self.options)
        return self.controller.last_event


def main() -> None:
    threading.Thread(target=_watch_parent, args=(os.getppid(),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what ai2thor prints is no reply
    driver = _Driver(sys.argv[1] if len(sys.argv) > 1 else None)
    try:
        for line in sys.stdin:
            print(json.dumps(driver.answer(json.loads(line))), file=replies, flush=True)
    finally:
        _end()


if __name__ == "__main__":
    main()
