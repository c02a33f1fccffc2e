import numpy as np
import pytest

from leaveout.models.encoders.disentanglement import disentanglement, information_gap, purity

FIRST, SECOND = np.indices((4, 4, 25))[:2].reshape(2, -1)
FACTORS = {"first": FIRST, "second": np.array(list("abcd"))[SECOND], "constant": 0 * FIRST}


def test_a_latent_for_each_factor_scores_one():
    scores = disentanglement(np.c_[SECOND, 0 * FIRST, -3.0 * FIRST], FACTORS)
    assert list(scores["disentanglement"].values()) == pytest.approx([1, 1, 1, 1])
    assert list(scores["mig_by_factor"]) == ["first", "second"]


def test_turned_latents_are_informative_but_entangled():
    scores = disentanglement(np.c_[FIRST + SECOND, FIRST - SECOND], FACTORS)["disentanglement"]
    assert list(scores.values()) == pytest.approx([0, 0, 0, 1], abs=0.1)


def test_the_gap_is_in_units_of_the_factors_entropy():
    # One latent holds both bits of the factor, and another holds one.
    assert information_gap(np.c_[FIRST // 2, SECOND, FIRST], FIRST) == pytest.approx(0.5)


def test_purity_by_hand():
    importance = np.array([[0.6, 0.0], [0.4, 0.4], [0.0, 0.6], [0.0, 0.0]])
    assert purity(importance) == pytest.approx(1.2 / 2)
    assert purity(importance.T) == pytest.approx(1 + (0.6 * np.log(0.6) + 0.4 * np.log(0.4)) / np.log(4))


def test_a_continuous_factor_is_binned_and_noise_tells_nothing():
    size, other, noise = np.random.default_rng(0).random((3, 1000))
    scores = disentanglement(np.c_[size, noise], {"size": size, "other": other})
    assert scores["mig_by_factor"]["size"] > 0.8 > 0.03 > scores["mig_by_factor"]["other"]
    assert scores["informativeness_by_factor"] == pytest.approx({"size": 1, "other": 0.1}, abs=0.06)


def test_without_factors_the_scores_are_null():
    assert set(disentanglement(np.c_[FIRST, SECOND], {})["disentanglement"].values()) == {None}
