import csv

import numpy as np

from leaveout.datagen.sources.epic.cells import parse_time
from leaveout.datagen.sources.epic.clocks import Clock


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_against_the_official_correspondence(real_data):
    table = rows(real_data / "epic-55" / "EPIC_test_s2_object_action_correspondence.csv")
    ours = [Clock.of(row["video_id"]).object_to_action(int(row["object_frame"])) for row in table]
    errors = np.abs(np.array(ours) - [int(row["action_frame"]) for row in table])
    assert np.mean(errors <= 1) >= 0.999
    assert np.mean(errors == 0) >= 0.98


def test_against_the_official_action_frames(real_data):
    for name in ("epic-55/EPIC_train_action_labels.csv", "epic-100/EPIC_100_validation.csv"):
        errors = [
            Clock.of(row["video_id"]).action_frame(parse_time("", row["stop_timestamp"]))
            - int(row["stop_frame"])
            for row in rows(real_data / name)
        ]
        assert np.abs(errors).max() <= 1
        assert np.mean(np.equal(errors, 0)) > 0.97


def test_the_built_in_rates_are_the_official_ones(real_data):
    for row in rows(real_data / "epic-100" / "EPIC_100_video_info.csv"):
        assert abs(Clock.of(row["video_id"]).fps - float(row["fps"])) < 1e-6


def test_the_clocks_drift_apart_only_at_59_94():
    videos = ("P01_01", "P09_07", "P17_01", "P18_09", "P01_101")
    assert [Clock.of(video).object_to_action(60001) for video in videos] == [
        60061,
        59999,
        60000,
        60000,
        60001,
    ]
    assert [Clock.of(video).object_to_action(1) for video in videos] == [1] * 5
    assert [Clock.of("P01_01").action_frame(time) for time in (0, 0.14, 4.1)] == [1, 8, 246]
    assert Clock.of("P01_101").action_frame(2) == 100
