"""A stand-in for AI2-THOR's Unity build. It speaks the FIFO protocol, and keeps the rules of a few actions.

STANDIN names a folder. Every action is appended to `actions` there, and `faults.json` lists what goes wrong:
[{"at": an action, or "start", "do": "exit" | "crash" | "hang", "times": n, "scene": optional}].
"""

import json
import os
import signal
import struct
import time
from pathlib import Path

import msgpack

FOLDER = Path(os.environ["STANDIN"])
ACTION, METADATA, END = 2, 1, 255


def thing(kind, mass=0.0, *traits):
    return {
        "objectId": f"{kind}|1",
        "objectType": kind,
        "mass": mass,
        "temperature": "RoomTemp",
        "position": {"x": 0.0, "y": 1.0, "z": 0.0},
        "visible": False,
    } | dict.fromkeys(traits, True)


SCENES = {
    "FloorPlan1_physics": [
        thing("Apple", 0.2, "pickupable"),
        thing("Bottle", 0.2, "pickupable", "breakable"),
        thing("Bowl", 0.47, "pickupable", "dirtyable"),
        thing("Egg", 0.055, "pickupable", "breakable"),
        thing("Pot", 0.57, "pickupable", "dirtyable", "tooLarge"),
        thing("CounterTop"),
        thing("Fridge"),
        thing("Microwave", 7.0, "toggleable"),
    ],
    "FloorPlan301_physics": [
        thing("CreditCard", 0.006, "pickupable"),
        thing("Bed", 30.0, "dirtyable", "isDirty"),
        thing("LightSwitch", 0.0, "toggleable", "isToggled"),
    ],
}
FLIPS = {
    "ToggleObjectOn": ("toggleable", "isToggled", True),
    "ToggleObjectOff": ("toggleable", "isToggled", False),
    "DirtyObject": ("dirtyable", "isDirty", True),
    "CleanObject": ("dirtyable", "isDirty", False),
    "BreakObject": ("breakable", "isBroken", True),
    "OpenObject": ("objectId", "isOpen", True),
    "CloseObject": ("objectId", "isOpen", False),
}


class Refused(Exception):
    pass


class World:
    def __init__(self, scene):
        self.scene = scene
        self.objects = {each["objectId"]: dict(each) for each in SCENES[scene]}
        self.hand, self.inside, self.decay = None, {}, True

    def act(self, action):
        name, target = action["action"], self.objects.get(action.get("objectId"))
        if "objectId" in action and not (target and action.get("forceAction")):
            raise Refused("the object is not in sight")
        if name in FLIPS:
            able, state, value = FLIPS[name]
            if not target.get(able) or target.get(state, False) == value:
                raise Refused("the object is in that state already, or cannot be")
            target[state] = value
            if name == "BreakObject" and target["objectType"] == "Egg":
                self.objects["EggCracked|1"] = thing("EggCracked", 0.05, "pickupable")
        elif name == "PickupObject":
            if self.hand or not target.get("pickupable"):
                raise Refused("the hand is full")
            self.hand = target
            self.inside = {key: held for key, held in self.inside.items() if held is not target}
        elif name == "PutObject":
            if (
                not self.hand
                or self.hand.get("tooLarge")
                or not target.get("isOpen")
                or target["objectId"] in self.inside
            ):
                raise Refused("no room")
            self.inside[target["objectId"]], self.hand = self.hand, None
        elif name == "DropHandObject":
            self.hand = None
        elif name == "DisableTemperatureDecay":
            self.decay = False
        elif name == "Pass":
            self.run_physics()
        elif name not in ("Initialize", "GetScenesInBuild", "Reset"):
            raise KeyError(name)

    def run_physics(self):
        for each in self.objects.values() if self.decay else ():
            each["temperature"] = "RoomTemp"
        for key, held in self.inside.items():
            if key == "Fridge|1" or self.objects[key].get("isToggled"):
                held["temperature"] = "Cold" if key == "Fridge|1" else "Hot"


def go_wrong(at, scene):
    faults = json.loads((FOLDER / "faults.json").read_text())
    for fault in faults:
        if fault["at"] == at and fault["times"] and scene.startswith(fault.get("scene", "")):
            fault["times"] -= 1
            (FOLDER / "faults.json").write_text(json.dumps(faults))
            if fault["do"] == "hang":
                (FOLDER / "hanging").touch()
                time.sleep(120)
            if fault["do"] == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            os._exit(1)


def reply(pipe, sequence, world, **outcome):
    metadata = {
        "objects": list(world.objects.values()),
        "sceneName": world.scene,
        "screenWidth": 300,
        "screenHeight": 300,
        "thirdPartyCameras": [],
        "colors": [],
        "lastActionSuccess": True,
        "errorCode": None,
        "errorMessage": "",
        "actionReturn": None,
    }
    body = msgpack.dumps({"sequenceId": sequence, "agents": [metadata | outcome]})
    pipe.write(struct.pack("!BI", METADATA, len(body)) + body + struct.pack("!BI", END, 0))
    pipe.flush()


def actions(pipe):
    while header := pipe.read(5):
        kind, length = struct.unpack("!BI", header)
        body = pipe.read(length)
        if kind == ACTION:
            yield json.loads(body)


def main():
    with (FOLDER / "pids").open("a") as pids:
        print(os.getpid(), os.getppid(), file=pids)
    go_wrong("start", "")
    world = World("FloorPlan1_physics")
    with Path(os.environ["AI2THOR_FIFO_SERVER_PIPE_PATH"]).open("wb") as out:
        reply(out, 0, world)
        with Path(os.environ["AI2THOR_FIFO_CLIENT_PIPE_PATH"]).open("rb") as pipe:
            for action in actions(pipe):
                with (FOLDER / "actions").open("a") as log:
                    print(json.dumps(action), file=log)
                go_wrong(action["action"], world.scene)
                world = World(action["sceneName"]) if action["action"] == "Reset" else world
                outcome = {"actionReturn": list(SCENES)} if action["action"] == "GetScenesInBuild" else {}
                try:
                    world.act(action)
                except Refused as refusal:
                    outcome = {"lastActionSuccess": False, "errorMessage": str(refusal)}
                except KeyError:
                    outcome = {
                        "lastActionSuccess": False,
                        "errorCode": "InvalidAction",
                        "errorMessage": "Invalid action",
                    }
                reply(out, action["sequenceId"], world, **outcome)


if __name__ == "__main__":
    main()
