"""EPIC-KITCHENS' two frame clocks.

Action labels and RGB frames count 60 frames a second (50 in the extension), whatever the video's rate.
Object labels and object images count 59.94 in most videos. Joining equal numbers drifts by up to 3.7 s.
"""

import math
import re
from dataclasses import dataclass

_USUAL_FPS = 60000 / 1001
_OTHER_FPS = {  # from EPIC_video_info.csv (Damen et al.), for annotation folders that lack it
    **dict.fromkeys(("P09_07", "P09_08", "P10_04", "P18_02"), 30000 / 1001),
    **dict.fromkeys(("P17_01", "P17_02", "P17_03", "P17_04"), 48000 / 1001),
    "P18_09": 90.0,
}
_OBJECT_LEAD = {30: 2, 48: 1, 90: 1}  # frames by which the object clock is ahead, by the rounded rate


def in_extension(video_id: str) -> bool:
    """Whether the video was added in EPIC-KITCHENS-100, as `P01_101` was."""
    return re.fullmatch(r"P\d+_\d{3}", video_id) is not None


@dataclass(frozen=True)
class Clock:
    """Conversions for one video. Frames count from 1, and times are seconds from its first frame."""

    rate: int  # of action frames
    fps: float  # of the official video; a user's copy may have been encoded again at another

    @classmethod
    def of(cls, video_id: str, fps: float | None = None) -> "Clock":
        if in_extension(video_id):
            return cls(50, fps or 50.0)
        return cls(60, fps or _OTHER_FPS.get(video_id, _USUAL_FPS))

    def action_frame(self, time: float) -> int:
        """The RGB frame that the action labels give for a time stamp."""
        return max(1, math.floor(time * self.rate + 1e-6))

    def object_to_action(self, frame: int) -> int:
        """The RGB frame that shows what an object frame shows."""
        if self._drifts:
            return (1001 * frame + 495) // 1000
        return max(1, frame - _OBJECT_LEAD.get(round(self.fps), 0))

    def object_time(self, frame: int) -> float:
        """When the video shows an object frame."""
        if self._drifts:
            return (frame - 1) / _USUAL_FPS
        return (self.object_to_action(frame) - 1) / self.rate

    @property
    def _drifts(self) -> bool:
        return self.rate == 60 and abs(self.fps - _USUAL_FPS) < 0.045
