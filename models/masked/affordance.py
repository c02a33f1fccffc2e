"""The validity test (section 3.4): whether the predicted verb can be done to the predicted noun."""

from collections import Counter
from pathlib import Path
from typing import Any
from unicodedata import normalize

from leaveout.datagen.support import LeaveoutError, read_sheet
from leaveout.models.masked.predictor import Predictor
from leaveout.models.masked.scoring import guess_rows, predicted_pairs, share
from leaveout.models.runs.run import Run
from leaveout.models.training.devices import pick_device

_VERDICTS = dict.fromkeys(["1", "1.0", "true", "yes", "y"], True) | dict.fromkeys(
    ["0", "0.0", "false", "no", "n"], False
)


def read_valid_pairs(file: str | Path) -> set[tuple[str, str]]:
    """The pairs in a table with the columns `verb` and `noun`; with a column `valid`, those marked so."""
    sheet = read_sheet(Path(file), required=("verb", "noun"))
    pairs = set()
    for line, cells in sheet.records("verb", "noun", *(["valid"] if sheet.has("valid") else [])):
        verb, noun, *verdict = (normalize("NFKC", cell).strip().rstrip(".").lower() for cell in cells)
        if not (verb and noun):
            raise LeaveoutError(
                f"line {line} of {file} lacks a verb or a noun.\nFill it in, or remove the line."
            )
        if verdict and verdict[0] not in _VERDICTS:
            raise LeaveoutError(f'line {line} of {file} has "{verdict[0]}" under valid.\nWrite yes or no.')
        if not verdict or _VERDICTS[verdict[0]]:
            pairs.add((verb, noun))
    if not pairs:
        raise LeaveoutError(f"{file} has no valid pair.\nWrite a verb and a noun on each line.")
    return pairs


def validity(
    run: Run | str | Path, pairs: str | Path | None = None, *, device: str = "auto"
) -> dict[str, Any]:
    """The share of top-1 pairs that are in the table `pairs`, or without one, anywhere in the data set.

    `others` lists the predicted pairs that are not, the commonest first, for a person to judge.
    """
    valid = read_valid_pairs(pairs) if pairs else None
    predictor = Predictor.load(run, pick_device(device))
    corpus, split = predictor.read()
    valid = valid or set(corpus.pairs)
    predicted = {
        part: predicted_pairs(guess_rows(predictor.model, corpus, split.parts[part]), corpus.vocabulary)
        for part in ("test_novel", "test_seen")
    }
    predicted["overall"] = predicted["test_novel"] + predicted["test_seen"]
    others = Counter(pair for pair in predicted["overall"] if pair not in valid)
    return predictor.run.labelled(
        {
            "against": Path(pairs).name if pairs else "the pairs that occur in the data set",
            "shares": {part: share([pair in valid for pair in made]) for part, made in predicted.items()},
            "others": [{"verb": verb, "noun": noun, "rows": n} for (verb, noun), n in others.most_common()],
        }
    )
