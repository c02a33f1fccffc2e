from hypothesis import given
from hypothesis import strategies as st

from leaveout.datagen.sources.epic.clocks import Clock
from leaveout.datagen.sources.epic.moments import boxed_frames, keyframes
from leaveout.datagen.video.rows import Action

CLOCK = Clock(60, 60.0)  # both clocks agree, so frame n is at n / 60
spans = st.lists(st.tuples(st.integers(1, 600), st.integers(0, 300)), min_size=1, max_size=8)
frames = st.sets(st.sampled_from(range(1, 900, 30)))


def actions_of(spans):
    return [
        Action(str(i), "P01_01", "P01", a / 60, (a + n) / 60, "cut", "leek", None)
        for i, (a, n) in enumerate(spans)
    ]


@given(spans, frames)
def test_a_boxed_frame_goes_to_the_nearest_middle(spans, frames):
    moments = boxed_frames(actions_of(spans), dict.fromkeys(frames, ()), CLOCK)
    nearest = {}
    for frame in sorted(frames):
        if distances := [abs(a + n / 2 - frame) for a, n in spans if a <= frame <= a + n]:
            nearest[frame] = min(distances)
    assert [moment.object_frame for moment in moments] == list(nearest)
    for moment in moments:
        a, n = spans[int(moment.action.id)]
        assert abs(a + n / 2 - moment.object_frame) == nearest[moment.object_frame]


@given(spans, frames)
def test_each_action_has_the_nearest_keyframe_that_is_free(spans, frames):
    moments = keyframes(actions_of(spans), dict.fromkeys(frames, ()), CLOCK)
    taken = [moment.object_frame for moment in moments if moment.object_frame]
    assert len(set(taken)) == len(taken)
    assert sorted(int(moment.action.id) for moment in moments) == list(range(len(spans)))
    for moment in moments:
        a, n = spans[int(moment.action.id)]
        free = [abs(a + n / 2 - frame) for frame in frames - set(taken) if a <= frame <= a + n]
        if moment.object_frame:
            assert a <= moment.object_frame <= a + n
            assert abs(a + n / 2 - moment.object_frame) <= min(free, default=999)
        else:
            assert not free and moment.time == moment.action.middle
