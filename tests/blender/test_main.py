"""The child process, spoken to directly."""

import json
import subprocess
import sys
from dataclasses import asdict

from leaveout.blender.quality import QUALITIES
from leaveout.blender.shot import Shot

SETUP = {"width": 32, "height": 32, "files": {}, "device": "cpu"}
RENDER = {"shot": asdict(Shot("cube", (200, 0, 0))), "layers": list(map(asdict, QUALITIES["draft"]))}


def lines(*requests):
    return b"".join(json.dumps(request).encode() + b"\n" for request in requests)


def test_when_input_ends_rendering_stops_before_the_scratch_folder_is_removed(tmp_path):
    scratch = tmp_path / "brouillon é"
    command = [sys.executable, "-P", "-m", "leaveout.blender", scratch]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(lines(SETUP, RENDER))
        child.stdin.flush()
        assert json.loads(child.stdout.readline())["device"] == "the CPU"
        assert json.loads(child.stdout.readline())["bytes"] == 32 * 32 * 4
        # Removing these takes long enough for a renderer that still runs to write its file again.
        for number in range(20_000):
            (scratch / str(number)).touch()
        child.communicate(lines(*[RENDER] * 50))
    assert not scratch.exists()
    assert child.returncode == 0
