"""The guarantees of a split, checked against the rows themselves."""

import numpy as np

from leaveout.datagen.splits.phrases import quoted, words_of
from leaveout.datagen.store.dataset import Dataset
from leaveout.datagen.store.recipe import PARTS
from leaveout.datagen.store.split import TEST_NOVEL, TRAIN, UNUSED, Split, chunks


def part_counts(labels: np.ndarray, codes: np.ndarray, n: int) -> np.ndarray:
    """How many rows each part, and last the unused rows, have of each of `n` codes: (parts + 1, n)."""
    table = np.zeros((UNUSED + 1) * n, np.int64)
    for span in chunks(len(codes)):
        table += np.bincount(labels[span].astype(np.int64) * n + codes[span], minlength=len(table))
    return table.reshape(-1, n)


def compositions_by_part(labels: np.ndarray, names: list[str], codes: np.ndarray) -> list[set[str]]:
    """The compositions that each part has rows of."""
    counts = part_counts(labels, codes, len(names))[:UNUSED]
    return [{names[code] for code in np.flatnonzero(row)} for row in counts]


def find_leaks(dataset: Dataset, split: Split, present: list[set[str]]) -> list[str]:
    """Every broken guarantee. `present` is the split's `compositions_by_part`."""
    held = set(split.held_out)
    leaks = [
        f"{PARTS[label]} has rows of the held-out {quoted(sorted(held & present[label]))}"
        for label in range(TEST_NOVEL)
        if held & present[label]
    ]
    if strays := present[TEST_NOVEL] - held:
        leaks.append(f"test_novel has rows of {quoted(sorted(strays))}, which is not held out")
    if unlearned := words_of(held) - words_of(present[TRAIN]):
        leaks.append(f"no training row has {quoted(sorted(unlearned))}")
    for columns in (["group"] if "group" in dataset.columns else [], dataset.manifest.key):
        if columns and (leak := _shared_between_parts(dataset, split, columns)):
            leaks.append(leak)
    return leaks


def _shared_between_parts(dataset: Dataset, split: Split, columns: list[str]) -> str | None:
    same = np.zeros(len(dataset), np.int64)  # equal for rows that agree in all of the columns
    for name in columns:
        is_text = dataset.columns[name].kind == "text"
        values = dataset.codes(name)[1] if is_text else dataset.column(name)
        codes = np.unique(values, return_inverse=True)[1]
        same = np.unique(same * len(dataset) + codes, return_inverse=True)[1]
    found = np.zeros((UNUSED + 1, same.max() + 1), bool)
    found[split.labels, same] = True
    found = found[:UNUSED]
    torn = np.flatnonzero(found.sum(axis=0) > 1)
    if not len(torn):
        return None
    row = dataset.read([int(np.argmax(same == torn[0]))], columns)
    which = ", ".join(f"{name} {values[0]}" for name, values in row.items())
    parts = " and ".join(PARTS[label] for label in np.flatnonzero(found[:, torn[0]]))
    return f"{which} is in {parts}" + (
        f", and {len(torn) - 1:,} more lie in two parts" if len(torn) > 1 else ""
    )
