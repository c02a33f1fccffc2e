"""The table of labels, as actions. A bad row costs only that row."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from leaveout.datagen.sheets import Sheet
from leaveout.datagen.sources.actions.sentences import label_words, sentence_words
from leaveout.datagen.video.rows import Action
from leaveout.datagen.video.words import one_word


class BadRow(Exception):
    """Why a row of a table cannot be used."""


@dataclass
class Clip:
    """An action, and the stills that show it in order."""

    action: Action
    line: int
    stills: list[str] = field(default_factory=list)


@dataclass
class Labels:
    """What the table says, and what the user should hear about its other rows."""

    clips: dict[str, Clip] = field(default_factory=dict)
    bad_rows: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def read_labels(sheet: Sheet, root: Path) -> Labels:
    """One clip for each action, in the table's order."""
    labels = Labels()
    columns = [name for name in ("file", "verb", "noun", "sentence", "clip") if sheet.has(name)]
    columns += [name for name in ("participant", "subject") if sheet.has(name)]
    for line, cells in sheet.records(*columns):
        try:
            _add_row(labels, dict(zip(columns, cells, strict=True)), line, root)
        except BadRow as cause:
            labels.bad_rows.append(f"{sheet.name}, line {line}: {cause}")
    return labels


def _add_row(labels: Labels, row: dict[str, str], line: int, root: Path) -> None:
    file, verb, noun = row["file"], one_word(row["verb"]), one_word(row["noun"])
    if not (verb and noun):
        raise BadRow("it lacks a verb or a noun.")
    if not (root / file).is_file():
        raise BadRow(f'"{file}" is not in the folder.')
    words = sentence_words(row.get("sentence", ""), verb, noun) or label_words(verb, noun)
    participant = row.get("participant", row.get("subject", ""))
    action = Action(row.get("clip") or file, file, participant, 0, 0, verb, noun, words)
    clip = labels.clips.setdefault(action.id, Clip(action, line))
    if (clip.action.verb, clip.action.noun) != (verb, noun):
        raise BadRow(f'line {clip.line} gives "{action.id}" another verb or noun.')
    clip.stills.append(file)
