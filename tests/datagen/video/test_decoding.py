import random
from fractions import Fraction

import av
import numpy as np
import pytest

from leaveout.datagen.video.decoding import read_frames
from leaveout.datagen.video.frames import Damage
from tests.datagen.sources.epic.footage import NTSC, number_in, picture, steady, write_video


def wandering(count):
    rng = random.Random(1)
    return list(np.cumsum([0] + [Fraction(rng.choice([1, 1, 1, 2, 4, 25]), 60) for _ in range(count - 1)]))


VIDEOS = {
    **{
        f"{float(rate):.2f} Hz": {"times": steady(260, rate), "rate": rate}
        for rate in (NTSC / 2, NTSC * 4 / 5, 50, NTSC, 90)
    },
    "variable rate": {"times": wandering(260)},
    "variable rate and B-frames": {"times": wandering(260), "x264": "bframes=3"},
    "B-frames": {"times": steady(260), "x264": "bframes=3:b-pyramid=normal"},
    "open groups": {"times": steady(260), "x264": "bframes=5:open-gop=1:keyint=18"},
    "one keyframe": {"times": steady(260), "x264": "bframes=2:keyint=999"},
    "late start": {"times": steady(260, start=Fraction(7, 2)), "x264": "bframes=2"},
    "no edit list": {"times": steady(260), "x264": "bframes=3", "use_editlist": "0"},
    "fragments": {"times": steady(260), "x264": "bframes=2", "movflags": "frag_keyframe+empty_moov"},
    "more tracks": {"times": steady(260), "tracks": True},
}


@pytest.mark.parametrize("name", VIDEOS)
def test_every_frame_is_the_right_one(tmp_path, name):
    path = write_video(tmp_path / "a video é.MP4", **VIDEOS[name])
    starts = np.array([float(time - VIDEOS[name]["times"][0]) for time in VIDEOS[name]["times"]])
    rng = random.Random(0)
    every = list(range(260))
    choices = [every, every[::30], [0, 0, 259, 259], *([n] for n in range(92, 112))]
    choices += [sorted(rng.sample(every, count)) for count in (2, 5, 20, 60)]
    for numbers in choices:
        frames = list(read_frames(path, starts[numbers], threads=2))
        assert [number_in(frame.rgb) for frame in frames] == numbers
        assert [frame.time for frame in frames] == pytest.approx(starts[numbers], abs=1e-4)


def test_the_footage_has_what_the_cases_name(tmp_path):
    with av.open(write_video(tmp_path / "a.mp4", **VIDEOS["more tracks"])) as container:
        assert [stream.type for stream in container.streams] == ["audio", "video", "data"]
    with av.open(write_video(tmp_path / "b.mp4", **VIDEOS["late start"])) as container:
        assert next(container.decode(video=0)).time == pytest.approx(3.5, abs=1e-3)
    with av.open(write_video(tmp_path / "c.mp4", **VIDEOS["open groups"])) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
        assert any(a.is_keyframe and b.pts < a.pts for a, b in zip(packets, packets[1:], strict=False))


def test_a_time_between_frames_gives_the_one_on_screen(tmp_path):
    path = write_video(tmp_path / "a.mp4", [0, Fraction(1, 10), 2, Fraction(21, 10), 3, 4], x264="bframes=2")
    frames = read_frames(path, [0.05, 0.11, 1.9, 1.995, 2.9])
    assert [number_in(frame.rgb) for frame in frames] == [0, 1, 1, 2, 3]


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    path = write_video(tmp_path / "a.mp4", steady(90, 60, start=Fraction(-1, 2)), rate=60, x264="bframes=2")
    assert [number_in(frame.rgb) for frame in read_frames(path, [0, 0.1, 0.9])] == [30, 36, 84]


@pytest.mark.parametrize("rotation, trimmed", [(90, 0), (180, 0), (90, 5)])
def test_a_turned_camera_is_turned_back(tmp_path, rotation, trimmed):
    times = steady(9, 60, start=Fraction(-trimmed, 60))
    (frame,) = read_frames(write_video(tmp_path / "a.mp4", times, rate=60, rotation=rotation), [0])
    assert np.abs(frame.rgb - np.rot90(picture(trimmed), rotation // 90).astype(int)).mean() < 6


def test_a_time_after_the_end_is_damage_unless_it_is_close(tmp_path):
    path = write_video(tmp_path / "a.mp4", steady(60), x264="bframes=2")
    close, far = read_frames(path, [1.1, 5])
    assert number_in(close.rgb) == 59
    assert far == Damage("ends before its annotations do")


@pytest.mark.parametrize("harm", ["cut", "hole"])
def test_damage_costs_frames_but_never_gives_a_wrong_one(tmp_path, harm):
    path = write_video(tmp_path / "a.mp4", steady(240), x264="bframes=2", movflags="faststart")
    with av.open(path) as container:
        at = container.streams.video[0].index_entries[130].pos + 5
    data = path.read_bytes()
    path.write_bytes(data[:at] if harm == "cut" else data[:at] + bytes(300) + data[at + 300 :])
    for numbers in (range(240), range(3, 240, 50)):
        frames = dict(zip(numbers, read_frames(path, [float(n / NTSC) for n in numbers]), strict=True))
        lost = {n for n, frame in frames.items() if isinstance(frame, Damage)}
        assert all(number_in(frames[n].rgb) == n for n in frames.keys() - lost)
        assert lost <= set(range(120, 240 if harm == "cut" else 168))
        assert lost >= {n for n in numbers if 133 <= n < (240 if harm == "cut" else 144)}


@pytest.mark.parametrize("content", [b"", b"<html>404</html>", "no index"])
def test_a_file_that_is_no_video(tmp_path, content):
    path = write_video(tmp_path / "a.mp4", steady(60))
    path.write_bytes(path.read_bytes()[:2000] if content == "no index" else content)
    assert [type(frame) for frame in read_frames(path, [0, 0.5])] == [Damage, Damage]
