"""The EPIC-KITCHENS source: its options, its plan of one unit a video, and each unit's rows."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from leaveout.datagen.errors import LeaveoutError, check_range, require
from leaveout.datagen.source import Count, Loss, Plan, Provenance, Rows, Unit
from leaveout.datagen.sources.epic import analogy, kitchen
from leaveout.datagen.sources.epic.annotations import Annotations, find_table, read_annotations
from leaveout.datagen.sources.epic.cells import parse_participants
from leaveout.datagen.sources.epic.extract import Job, extract
from leaveout.datagen.sources.epic.inputs import Inputs, find_inputs
from leaveout.datagen.sources.epic.layout import KINDS, Media
from leaveout.datagen.sources.epic.moments import Moment
from leaveout.datagen.sources.epic.objects import OBJECT_TABLE, OTHER_SIZES, Boxed, read_objects, scale_boxes
from leaveout.datagen.store.recipe import Recipe
from leaveout.datagen.video.boxes import Box
from leaveout.datagen.video.detector import DEFAULT_DETECTOR, detector_fingerprint, load_detector
from leaveout.datagen.video.rows import TEXT_COLUMNS, Action, frame_columns, text_rows

_CHOICES = {
    "split": ("novel", "random", "participant"),
    "frames": ("keyframe", "boxed", "none"),
    "boxes": ("auto", "official", "detector", "none"),
    "compositions": ("heads", "classes"),
    "media": ("auto", *KINDS),
    "demo": ("kitchen", "analogy"),
}
_BYTES_A_PICTURE = 4500


@dataclass(frozen=True)
class Epic:
    """Narrated kitchen actions with their frames and object boxes; see docs/sources/epic.md.

    With neither `root` nor `annotations`, a synthetic kitchen goes through the same extractor.
    """

    root: Path | None = None
    annotations: Path | None = None
    split: str = "novel"
    frames: str = "keyframe"
    boxes: str = "auto"  # official where the annotations have the table, else none
    compositions: str = "heads"
    media: str = "auto"
    participants: Sequence[str] = ()
    detector: str = DEFAULT_DETECTOR
    threshold: float = 0.5
    demo_actions: int | None = None
    demo: str = "kitchen"

    def __post_init__(self) -> None:
        for name in ("root", "annotations"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path).expanduser())
        object.__setattr__(self, "participants", parse_participants(self.participants))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise LeaveoutError(
                    f'--{name} is "{getattr(self, name)}".\nUse one of: {", ".join(choices)}.'
                )
        check_range("--threshold", self.threshold, 0, 1)
        if self.demo_actions is not None:
            check_range("--demo-actions", self.demo_actions, self._script.FEWEST_ACTIONS, 100_000)
        if self.frames == "none" and self.boxes in ("official", "detector"):
            raise LeaveoutError(f"--boxes {self.boxes} needs frames.\nLeave out either it or --frames none.")
        if self.boxes != "detector" and (self.detector, self.threshold) != (Epic.detector, Epic.threshold):
            raise LeaveoutError("--detector and --threshold have no effect alone.\nAdd --boxes detector.")
        if not self._is_demo and self.demo_actions not in (None, kitchen.ACTIONS):
            raise LeaveoutError("--demo-actions sizes the synthetic kitchen.\nLeave it out with real inputs.")
        if not self._is_demo and self.demo != Epic.demo:
            raise LeaveoutError("--demo chooses a synthetic kitchen.\nLeave it out with real inputs.")
        if self._is_demo and self.media not in ("auto", "videos"):
            raise LeaveoutError(
                f"the synthetic kitchen has no {self.media}.\nLeave --media out, or give --root."
            )

    @property
    def name(self) -> str:
        if self.demo == "analogy":
            return "epic-analogy"
        return "epic-demo" if self._is_demo else "epic"

    @property
    def _script(self) -> ModuleType:
        """The module that says what happens in the synthetic kitchen."""
        return analogy if self.demo == "analogy" else kitchen

    @property
    def _is_demo(self) -> bool:
        return self.root is None and self.annotations is None

    def plan(self, seed: int) -> Plan:
        classes, participants = self.compositions == "classes", tuple(self.participants)
        if not self._is_demo:
            return self._plan(
                find_inputs(self.root, self.annotations, self._kinds(), classes, participants), {}, seed
            )
        films = self._script.write_script(self.demo_actions or self._script.ACTIONS, seed)
        with tempfile.TemporaryDirectory() as folder:
            kitchen.write_annotations(Path(folder), films)
            return self._plan(Inputs(read_annotations(Path(folder), classes, participants), {}), films, seed)

    def rows(self, unit: Unit, rng: np.random.Generator) -> Iterator[Rows | Count | Loss]:
        if self.frames == "none":
            yield text_rows(unit.spec, [action.middle for action in unit.spec])
            yield Count("actions kept", len(unit.spec))
            return
        job, media = unit.spec
        if isinstance(media, Media):
            yield from extract(job, media, self._find_boxes)
            return
        with tempfile.TemporaryDirectory() as folder:
            video = kitchen.write_video(Path(folder), unit.name, media)
            yield from extract(job, Media("videos", video), self._find_boxes)

    def _find_boxes(self, moment: Moment, rgb: np.ndarray) -> Sequence[Box]:
        if self.boxes == "detector":
            return load_detector(self.detector).find(rgb, self.threshold)
        return [] if self.boxes == "none" else scale_boxes(moment.boxes, rgb.shape[1], rgb.shape[0])

    def _kinds(self) -> tuple[str, ...]:
        if self.frames == "none":
            return ()
        if self.media != "auto":
            return (self.media,)
        # Object images are the very pictures that were boxed, but a short action may have none.
        return ("object-images", "videos", "rgb-frames") if self.frames == "boxed" else KINDS

    def _plan(self, inputs: Inputs, films: dict[str, kitchen.Film], seed: int) -> Plan:
        labels = inputs.labels
        actions = [action for each in labels.actions.values() for action in each]
        settings: dict[str, Any] = {"frames": self.frames, "compositions": self.compositions}
        if self.participants:
            settings["participants"] = list(self.participants)
        if films:
            settings["actions"] = sum(map(len, films.values()))
            if self.demo == "analogy":
                settings["noun_classes"] = analogy.NOUN_CLASSES
        else:
            settings["edition"] = "clips" if inputs.clips else labels.edition
        if self.frames == "none":
            units, columns, libraries = _text_units(actions), TEXT_COLUMNS, []
        else:
            units = self._frame_units(inputs, films, settings)
            columns, libraries = TEXT_COLUMNS | frame_columns(), ["av", "opencv-python", "pillow"]
            libraries += ["torch", "transformers"] if self.boxes == "detector" else []
        pictures = {"official": 3, "detector": 7, "none": 1}.get(settings.get("boxes", ""), 0)
        return Plan(
            settings=settings,
            units=units,
            columns=columns,
            provenance=self._provenance(labels),
            split=self._recipe(seed),
            compositions=sorted({f"{action.verb} {action.noun}" for action in actions}),
            attributes={part: sorted({getattr(each, part) for each in actions}) for part in ("verb", "noun")},
            key=("action_id",) if self.frames == "none" or inputs.clips else ("video_id", "time"),
            libraries=libraries,
            counts=dict(sorted(labels.counts.items())),
            notes=labels.notes,
            disk_bytes=sum(unit.size for unit in units) * (200 + pictures * _BYTES_A_PICTURE),
        )

    def _frame_units(
        self, inputs: Inputs, films: dict[str, kitchen.Film], settings: dict[str, Any]
    ) -> list[Unit]:
        """One unit a video. Adds the settings that only frames have."""
        require("av", "epic")
        require("cv2", "epic")
        labels = inputs.labels
        objects = self._objects(inputs)
        settings["boxes"] = self.boxes if self.boxes != "auto" else "none" if objects is None else "official"
        if settings["boxes"] == "official":
            labels.notes.append("The boxes mark the narrated objects, so they hint at the noun.")
            if odd := ", ".join(sorted(set(OTHER_SIZES).intersection(objects or ()))):
                labels.notes.append(f"Boxes of {odd} are taken to be in 1920 × 1080 too; check the preview.")
        elif self.boxes == "auto":
            labels.notes.append(f"No boxes, as there is no {OBJECT_TABLE}.csv. --boxes detector finds some.")
        weights = ""
        if self.boxes == "detector":
            weights = detector_fingerprint(self.detector)
            name = Path(self.detector).resolve().name if Path(self.detector).is_dir() else self.detector
            settings |= {"detector": name, "threshold": self.threshold}
        units = []
        for name, actions in sorted(labels.actions.items()):
            job = Job(actions, (objects or {}).get(name, {}), labels.clock(name), self.frames == "boxed")
            media = films[name] if films else inputs.media[name]
            content = media.fingerprint() if isinstance(media, Media) else media
            size = len(job.moments()) if job.every_boxed else len(actions)
            units.append(Unit(name, (job, media), _digest(job, content, weights), size))
        return units

    def _objects(self, inputs: Inputs) -> dict[str, Boxed] | None:
        labels = inputs.labels
        if table := None if inputs.clips else find_table(labels.folder, OBJECT_TABLE):
            return read_objects(table, labels.actions, labels.counts)
        if self.boxes == "official" or self.frames == "boxed":
            option = "--frames boxed" if self.frames == "boxed" else "--boxes official"
            raise LeaveoutError(
                f"{option} needs {OBJECT_TABLE}.csv of EPIC-KITCHENS-55, which is not in {labels.folder}.\n"
                "Put it there, or use --frames keyframe with --boxes detector or --boxes none."
            )
        return None

    def _provenance(self, labels: Annotations) -> Provenance:
        if any(folder and kitchen.is_synthetic(folder) for folder in (labels.folder, self.root)):
            return Provenance("synthetic", kitchen.NOTE)
        return Provenance(
            "real", f"EPIC-KITCHENS-{labels.edition}, by Damen et al. and their annotators, CC BY-NC 4.0."
        )

    def _recipe(self, seed: int) -> Recipe:
        # The paper has 142K samples for training and 29K in each test. Validation comes out of the first.
        val, test = 0.1 if self._is_demo else 0.05, 0.17
        if self.split == "novel" and self.demo == "analogy":
            return Recipe(leave_out=analogy.held_out_pairs(seed), skip_absent=True, val=val, test=test)
        if self.split == "novel":
            return Recipe(method="share", novel=0.145, val=val, test=test)
        if self.split == "random":
            return Recipe(name="random", val=val, test=test)
        return Recipe(name="participant", method="column", by="participant", val=val, test=test)


def _text_units(actions: Sequence[Action]) -> list[Unit]:
    """One unit a participant, since a video's text is too little for a file."""
    units: dict[str, list[Action]] = {}
    for action in sorted(actions, key=lambda action: action.video_id):
        units.setdefault(action.participant, []).append(action)
    return [Unit(name, each, _digest(each), len(each)) for name, each in units.items()]


def _digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
