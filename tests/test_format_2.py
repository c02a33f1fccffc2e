"""Data sets and runs as format 2 first stored them. Every later release must open them, whole.

The pictures are drawn shapes, and the backbone is a tiny CLIP with random weights.
"""

import shutil
from pathlib import Path

import pytest

import leaveout

STORED = Path(__file__).parent / "format-2"
RUNS = sorted(str(path.parent.relative_to(STORED)) for path in STORED.glob("*/*/run.json"))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAVEOUT_CACHE", str(tmp_path / "cache"))
    return Path(shutil.copytree(STORED, tmp_path / "stored"))


def test_encoded_photos_have_their_pixels_and_their_given_split(stored):
    assert leaveout.verify(stored / "photos/data") == []
    dataset = leaveout.Dataset(stored / "photos/data")
    split = dataset.split()
    assert (split.held_out, split.val_held_out) == (("blue disc", "red square"), ("green triangle",))
    sizes = {"train": 36, "val": 9, "val_novel": 6, "test_seen": 9, "test_novel": 12, "unused": 0}
    assert split.sizes == sizes
    row = dataset[list(dataset.column("file")).index("red-square-4.jpg")]
    assert (row["composition"], row["shelf"], row["image"].shape) == ("red square", "s4", (24, 24, 3))
    assert row["image"][12, 12].tolist() == pytest.approx([200, 30, 30], abs=25)
    assert dataset.read_encoded([0], "image")[0].startswith(b"\xff\xd8")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_scores_as_it_did(stored, name):
    then, now = leaveout.Run(stored / name).metrics, leaveout.evaluate(stored / name, device="cpu")
    for part in ("train", "val", "test_seen", "test_novel", "czsl"):
        assert {key: now[part][key] for key in then[part]} == pytest.approx(then[part], abs=0.01)


def test_stored_results_are_compared_and_reported_without_the_data(stored):
    shutil.rmtree(stored / "photos/data")
    first, second = (leaveout.Run(stored / "photos" / name) for name in ("probe", "own-scores"))
    found = leaveout.compare(first.path, second.path)["czsl"]["auc"]
    gap = second.metrics["czsl"]["auc"] - first.metrics["czsl"]["auc"]
    assert found["interval"][0] < found["difference"] == pytest.approx(gap, abs=1e-6)
    assert "noisy oracle" in leaveout.write_report([stored / "photos"], stored / "report.md")


def test_runs_select_and_predict_from_their_own_files(stored):
    scenes, actions = (leaveout.Dataset(stored / name / "data") for name in ("scenes", "actions"))
    texts = list(scenes.column("composition"))
    scores = leaveout.select(stored / "scenes/ide-objects", texts[0], scenes.column("image"))
    assert scores.argmax() == 0
    row = actions[int(actions.split().train[0])]
    answer = leaveout.predict(stored / "actions/artnet", row["frame"], "[MASK] [MASK]")
    assert answer["masks"][0][0]["word"] == row["verb"]
