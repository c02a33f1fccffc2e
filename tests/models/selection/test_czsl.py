import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import auc, roc_auc_score

from leaveout.models.selection.czsl import czsl_metrics
from leaveout.models.selection.truth import Truth

DESCRIPTIONS = ["blue cone", "blue cube", "green cone", "red cone", "red cube"]
NOVEL = np.array([True, False, False, False, True])
HELD_OUT = ["blue cone", "red cube"]


def measure(codes, table, attributes=None):
    return czsl_metrics(
        Truth(DESCRIPTIONS, codes, attributes), np.arange(len(codes)), HELD_OUT, table.__getitem__
    )


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 40]))
def test_sorting_margins_equals_trying_every_bias(seed, levels):
    rng, codes = np.random.default_rng(seed), np.arange(30) % 5
    table = rng.integers(0, levels, (30, 5)) + np.eye(5)[codes]
    curve = []
    for bias in np.arange(-levels - 1.5, levels + 2):  # scores are whole, so this visits every step
        biased = table + bias * NOVEL
        best = biased == biased.max(axis=1, keepdims=True)
        right = best[np.arange(30), codes] / best.sum(axis=1)
        curve.append([right[~NOVEL[codes]].mean(), right[NOVEL[codes]].mean()])
    seen, novel = np.array(curve).T
    assert measure(codes, table) == pytest.approx(
        {
            "best_seen": seen.max(),
            "best_novel": novel.max(),
            "harmonic_mean": max(2 * s * n / (s + n) if s + n else 0 for s, n in curve),
            "auc": auc(novel, seen),
        },
        abs=1e-6,
    )


def test_with_no_error_on_either_side_the_area_is_the_roc_auc_of_novelty():
    rng, codes = np.random.default_rng(0), np.arange(200) % 5
    novelty = rng.normal(NOVEL[codes], 1)
    table = 0.5 * np.eye(5)[codes] + novelty[:, None] * NOVEL
    margin = table[:, NOVEL].max(axis=1) - table[:, ~NOVEL].max(axis=1)
    assert measure(codes, table)["auc"] == pytest.approx(roc_auc_score(NOVEL[codes], margin))


def test_another_true_description_is_no_error():
    codes, table = np.arange(5), np.eye(5)
    table[1, 3] = 2  # the blue cube is called a red cone
    assert measure(codes, table)["best_seen"] == pytest.approx(2 / 3)
    both = [DESCRIPTIONS[0], "blue cube red cone", *DESCRIPTIONS[2:]]
    assert measure(codes, table, (both, codes)) == dict.fromkeys(
        ["best_seen", "best_novel", "harmonic_mean", "auc"], 1
    )


def test_one_side_alone_has_no_curve():
    assert set(measure(np.array([1, 2]), np.eye(5)[1:3]).values()) == {None}
