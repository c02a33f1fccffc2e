"""Which frames stand for which action. No frame is given to two, since they may lie in different parts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from leaveout.datagen.sources.epic.clocks import Clock
from leaveout.datagen.sources.epic.objects import BoxesByFrame
from leaveout.datagen.video.boxes import Box
from leaveout.datagen.video.rows import Action


@dataclass(frozen=True)
class Moment:
    """A frame to extract."""

    action: Action
    time: float
    object_frame: int | None = None  # None for the middle of an action
    boxes: tuple[Box, ...] = ()


def keyframes(actions: Sequence[Action], boxed: BoxesByFrame, clock: Clock) -> list[Moment]:
    """For each action the boxed frame nearest its middle that no nearer action took, else the middle."""
    chosen: dict[int, int] = {}  # an object frame, by its action's index
    taken = set()
    for _, index, frame in _claims(actions, boxed, clock):
        if index not in chosen and frame not in taken:
            chosen[index] = frame
            taken.add(frame)
    moments = []
    for index, action in enumerate(actions):
        if index in chosen:
            moments.append(_boxed(action, chosen[index], boxed, clock))
        else:
            moments.append(Moment(action, action.middle))
    return sorted(moments, key=lambda moment: moment.time)


def boxed_frames(actions: Sequence[Action], boxed: BoxesByFrame, clock: Clock) -> list[Moment]:
    """Every boxed frame inside an action, given to the action whose middle is nearest."""
    owners: dict[int, int] = {}
    for _, index, frame in _claims(actions, boxed, clock):
        owners.setdefault(frame, index)
    return [_boxed(actions[owners[frame]], frame, boxed, clock) for frame in sorted(owners)]


def _boxed(action: Action, frame: int, boxed: BoxesByFrame, clock: Clock) -> Moment:
    return Moment(action, clock.object_time(frame), frame, boxed[frame])


def _claims(actions: Sequence[Action], boxed: BoxesByFrame, clock: Clock) -> list[tuple[float, int, int]]:
    """(distance from the middle, action's index, object frame) of each frame in an action, nearest first."""
    frames = sorted(boxed)
    ticks = [clock.object_to_action(frame) for frame in frames]
    claims = []
    for i, action in enumerate(actions):
        first = bisect_left(ticks, clock.action_frame(action.start))
        last = bisect_right(ticks, clock.action_frame(action.stop))
        claims += [(abs(ticks[k] - action.middle * clock.rate), i, frames[k]) for k in range(first, last)]
    return sorted(claims)
