import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from leaveout.models.encoders import cut_out
from leaveout.models.encoders.cues import measure_cues
from leaveout.models.encoders.word_probe_encoder import balanced_sample
from leaveout.models.encoders.word_probes import RIDGE, fit_probes, held_out_residuals


def world(pairs, rng):
    """A cue for each attribute, and a cleaner one that only tells whole compositions apart."""
    hue, form = np.repeat(pairs, 12, axis=0).T
    cues = {
        "mixed": np.eye(9)[3 * hue + form],
        "hue": np.eye(3)[hue] + rng.normal(0, 0.1, (len(hue), 3)),
        "form": np.eye(3)[form] + rng.normal(0, 0.1, (len(hue), 3)),
    }
    return cues, [f"h{h} f{f}" for h, f in zip(hue, form, strict=True)]


SEEN = [(h, f) for h in range(3) for f in range(3) if h != f]


def test_each_word_is_read_from_the_cue_that_composes():
    rng = np.random.default_rng(0)
    probes = fit_probes(*world(SEEN, rng))
    assert probes.chosen == (("form",),) * 3 + (("hue",),) * 3
    cues, novel = world([(0, 0), (1, 1), (2, 2)], rng)
    assert [[word in text for word in probes.words] for text in novel] == (probes.read(cues) > 0.5).tolist()


def test_a_probe_is_kernel_ridge_regression():
    rng = np.random.default_rng(0)
    cues, texts = world(SEEN, rng)
    probes, new = fit_probes(cues, texts), world([(0, 0)], rng)[0]
    gamma = 1 / np.square(cues["hue"][:, None] - cues["hue"]).sum(axis=2).mean()
    has = np.array(["h0" in text for text in texts])
    peer = KernelRidge(alpha=RIDGE, kernel="rbf", gamma=gamma).fit(cues["hue"], has - has.mean())
    assert probes.read(new)[:, probes.words.index("h0")] == pytest.approx(
        peer.predict(new["hue"]) + has.mean()
    )


def test_words_with_one_composition_each_are_still_read():
    rng = np.random.default_rng(0)
    kinds = np.arange(45) % 3
    cues = {"noise": rng.normal(size=(45, 3)), "kind": np.eye(3)[kinds] + rng.normal(0, 0.1, (45, 3))}
    assert fit_probes(cues, [f"k{kind}" for kind in kinds]).chosen == (("kind",),) * 3


def test_held_out_residuals_equal_refitting():
    rng = np.random.default_rng(0)
    points, targets, folds = rng.normal(size=(20, 4)), rng.normal(size=(20, 2)), rng.integers(0, 4, 20)
    inverse = np.linalg.inv(points @ points.T + 0.5 * np.eye(20))
    residuals = held_out_residuals(inverse, inverse @ targets, folds)
    for fold in range(4):
        out = folds == fold
        peer = KernelRidge(alpha=0.5).fit(points[~out], targets[~out])
        assert residuals[out] == pytest.approx(targets[out] - peer.predict(points[out]))


def test_a_sample_keeps_rare_compositions():
    codes = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [500, 2, 40]))
    rows = balanced_sample(codes, 22, seed=0)
    assert np.bincount(codes[rows]).tolist() == [10, 2, 10] and len(set(rows)) == 22
    assert balanced_sample(codes, 9999, seed=0).tolist() == list(range(542))


def test_each_cue_ignores_the_other_attributes(draw):
    def cues(shape="disc", colour=(190, 40, 40), box=(40, 30, 90, 80)):
        return measure_cues(cut_out(draw(shape, colour, box, size=(160, 120))[0]))

    plain = cues()
    changed = {
        "shape": cues("square"),
        "colour": cues(colour=(30, 30, 30)),
        "size": cues(box=(50, 40, 80, 70)),
    }
    tells = {
        "colour": "colour",
        "raw colour": "colour",
        "silhouette": "shape",
        "edges": "shape",
        "size": "size",
    }
    for cue, attribute in tells.items():
        moves = {name: np.linalg.norm(other[cue] - plain[cue]) for name, other in changed.items()}
        assert moves.pop(attribute) > 3 * max(moves.values()), cue


def test_colour_discounts_a_tinted_light(draw):
    image = draw("disc", (120, 40, 150), (20, 10, 45, 35))[0]
    white, warm = (measure_cues(cut_out((image * light).astype("u1"))) for light in (1, (1, 0.8, 0.5)))
    assert warm["colour"] == pytest.approx(white["colour"], abs=0.02)
    assert warm["raw colour"] != pytest.approx(white["raw colour"], abs=0.1)
