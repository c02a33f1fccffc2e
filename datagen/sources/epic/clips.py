"""A folder of trimmed clips, one action each, whose names are their labels."""

import re
from pathlib import Path

from leaveout.datagen.sources.epic.annotations import Annotations
from leaveout.datagen.sources.epic.layout import VIDEO_SUFFIXES, Media
from leaveout.datagen.video.decoding import UnreadableVideo, video_duration
from leaveout.datagen.video.rows import Action
from leaveout.datagen.video.words import find_words, head

_CLIP_NAME = re.compile(r"([a-z]+)-([a-z]+(?:-[a-z]+)*)_(P\d{2,3}_\d{2,3})(?:_\d+)?")


def find_clips(root: Path) -> dict[str, Media]:
    """Clips named `NOUN-VERB_VIDEO.mp4`, such as `tap-turn-on_P01_09.mp4`, by the name of their unit."""
    return {
        path.stem.replace("-", "_"): Media("videos", path.absolute())
        for path in sorted(root.iterdir())
        if path.suffix.lower() in VIDEO_SUFFIXES and _CLIP_NAME.fullmatch(path.stem)
    }


def label_clips(root: Path, clips: dict[str, Media], participants: tuple[str, ...]) -> Annotations:
    """One action a clip, as long as the clip, narrated as its verb and its noun."""
    found = Annotations(root, notes=["Narrations are made from the clips' names; time counts within a clip."])
    for unit, clip in clips.items():
        noun, verb, video_id = _CLIP_NAME.findall(clip.path.stem)[0]
        words = find_words(f"{verb} {noun}", verb, noun)
        participant, duration = video_id.partition("_")[0], _duration(clip.path)
        action = Action(clip.path.stem, video_id, participant, 0, duration, head(verb), noun, words)
        if not participants or action.participant in participants:
            found.actions[unit] = [action]
            found.counts["actions read"] += 1
    return found


def _duration(path: Path) -> float:
    try:
        return video_duration(path)
    except UnreadableVideo:
        return 0  # extraction reports the damage
