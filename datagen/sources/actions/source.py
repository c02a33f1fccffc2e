"""The source of a user's own actions: its options, its plan, and each unit's rows."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from leaveout.datagen.errors import LeaveoutError, check_range
from leaveout.datagen.pictures import UnreadableImage, load_image
from leaveout.datagen.sheets import read_sheet
from leaveout.datagen.source import Count, Loss, Plan, Provenance, Rows, Unit
from leaveout.datagen.sources.actions.labels import Clip, read_labels
from leaveout.datagen.store.files import sha256_file
from leaveout.datagen.store.recipe import Recipe
from leaveout.datagen.video.boxes import grid_boxes
from leaveout.datagen.video.frames import Frame
from leaveout.datagen.video.rows import TEXT_COLUMNS, frame_columns, frame_row

_ACTIONS_A_UNIT = 128
_COLUMNS = TEXT_COLUMNS | {
    "text": "the sentence's lower-case words, or the verb and the noun",
    "video_id": "the video or the still, as a path under the folder",
    "participant": "the participant, or empty if the table names none",
    "action_id": "the action: its clip, or its file and its times",
    "verb": "the verb, with hyphens between its words",
    "noun": "the noun, with hyphens between its words",
    "time": "seconds into the video; for a still, its index among the stills of its clip",
}


@dataclass(frozen=True)
class Actions:
    """Stills, with a table of verbs and nouns."""

    root: Path
    labels: Path
    frames_per_action: int = 1
    boxes: str = "none"
    size: int = 224
    split: str = "novel"

    name = "actions"

    def __post_init__(self) -> None:
        for name in ("root", "labels"):
            object.__setattr__(self, name, Path(getattr(self, name)).expanduser())
        check_range("--frames-per-action", self.frames_per_action, 1, 64)
        check_range("--size", self.size, 32, 1024)
        if self.boxes not in ("none", "grid"):
            raise LeaveoutError(f'--boxes is "{self.boxes}".\nUse none or grid.')
        if self.split not in ("novel", "random", "participant"):
            raise LeaveoutError(f'--split is "{self.split}".\nUse one of: novel, random, participant.')

    def plan(self, seed: int) -> Plan:
        sheet = read_sheet(self.labels, ("file", "verb", "noun"))
        labels = read_labels(sheet, self.root)
        clips = list(labels.clips.values())
        units = []
        for start in range(0, len(clips), _ACTIONS_A_UNIT):
            units.append(self._unit(len(units), clips[start : start + _ACTIONS_A_UNIT]))
        if labels.bad_rows:
            units.append(Unit("bad_rows", labels.bad_rows, size=0))
        actions = [clip.action for clip in clips]
        return Plan(
            settings={"frames_per_action": self.frames_per_action, "boxes": self.boxes, "size": self.size},
            units=units,
            columns=_COLUMNS | frame_columns(self.size),
            provenance=Provenance("user-supplied", f"The user's videos or stills, labelled in {sheet.name}."),
            split=self._recipe(),
            compositions=sorted({f"{action.verb} {action.noun}" for action in actions}),
            attributes={part: sorted({getattr(each, part) for each in actions}) for part in ("verb", "noun")},
            key=("video_id", "time"),
            libraries=["opencv-python", "pillow"],
            notes=sheet.notes,
        )

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows | Count | Loss]:
        if unit.name == "bad_rows":
            yield from map(Loss, unit.spec)
            return
        for clip in unit.spec:
            count = min(self.frames_per_action, len(clip.stills))
            for step in range(count):
                index = (2 * step + 1) * len(clip.stills) // (2 * count)
                file = clip.stills[index]
                try:
                    rgb = load_image(self.root / file)
                except UnreadableImage as error:
                    yield Loss(f"{file} {error.reason}.")
                    continue
                boxes = grid_boxes(rgb.shape[1], rgb.shape[0]) if self.boxes == "grid" else []
                yield frame_row(replace(clip.action, video_id=file), Frame(index, rgb), boxes, self.size)

    def _unit(self, number: int, clips: Sequence[Clip]) -> Unit:
        files = [sha256_file(self.root / file) for clip in clips for file in clip.stills]
        fingerprint = hashlib.sha256(repr(([astuple(clip) for clip in clips], files)).encode()).hexdigest()
        size = sum(min(self.frames_per_action, len(clip.stills)) for clip in clips)
        return Unit(f"stills_{number:05d}", clips, fingerprint, size)

    def _recipe(self) -> Recipe:
        if self.split == "novel":
            return Recipe(method="share", novel=0.2, val=0.1, test=0.15)
        if self.split == "random":
            return Recipe(name="random", val=0.1, test=0.15)
        return Recipe(name="participant", method="column", by="participant", val=0.1, test=0.15)
