"""Frames of a video by time stamp, in one forward pass.

Reading packets is cheap and decoding them is not. So the pass first reads just far enough to know which
packet holds a wanted frame, and then decodes only from the keyframe before it, without the frames that
no other refers to. Stretches from different keyframes are independent, and are decoded side by side.
"""

import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from leaveout.datagen.errors import require

_PAST_THE_END = 0.25  # seconds for which the last frame still stands: labels overrun by a few frames


@dataclass(frozen=True)
class Frame:
    """A decoded picture, and its own time in seconds."""

    time: float
    rgb: np.ndarray


@dataclass(frozen=True)
class Damage:
    """Why a frame cannot be had, as the end of a sentence about its file."""

    cause: str


@dataclass
class _Stretch:
    """Packets in decoding order from a keyframe on, and the time stamps of the frames wanted of them."""

    packets: list[Any] = field(default_factory=list)
    wanted: list[int] = field(default_factory=list)


def read_frames(path: Path, times: Sequence[float], threads: int | None = None) -> Iterator[Frame | Damage]:
    """For each of the ascending `times`, the frame that is on screen then, or why there is none.

    Times count from the first frame. One that is due within half a tick of the 60 Hz clock is on screen.
    """
    av = require("av", "epic")
    try:
        # Through a prefix, a name with a colon is never taken for a protocol.
        container = av.open(f"file:{path}", format="mp4", metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        yield from [Damage(f"cannot be opened as a video ({error.strerror})")] * len(times)
        return
    with container:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None or not len(stream.index_entries):
            yield from [Damage("has no video track that can be decoded")] * len(times)
            return
        for other in container.streams:
            if other.index != stream.index:
                other.discard = av.stream.Discard.all
        threads = threads or _default_threads()
        decoder = _Decoder(av, stream)
        pending: deque[Future[list[Frame | Damage]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for stretch in _Reader(av, container, stream).stretches(times):
                if decoder.turns is None and isinstance(stretch, _Stretch):
                    decoder.learn_rotation(stretch.packets[0])
                pending.append(pool.submit(decoder.decode, stretch))
                if len(pending) > threads:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()


def video_duration(path: Path) -> float | None:
    """Seconds, or None if the file is no video."""
    av = require("av", "epic")
    try:
        with av.open(f"file:{path}", format="mp4", metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            return float(stream.duration * stream.time_base) if stream and stream.duration else None
    except (av.FFmpegError, OSError):
        return None


def _default_threads() -> int:
    """Worker pools and schedulers say by OMP_NUM_THREADS how many cores a process may use."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(4, max(1, int(allowed) if allowed.isdecimal() else os.cpu_count() or 1))


class _Reader:
    """Moves forward through the packets, keeping those since the last keyframe that is needed."""

    def __init__(self, av: Any, container: Any, stream: Any) -> None:
        self.av, self.container, self.stream = av, container, stream
        self.demuxed = container.demux(stream)
        self.packets: list[Any] = []
        self.cut_short = False

    def stretches(self, times: Sequence[float]) -> Iterator[_Stretch | Damage]:
        slack = 0.5 / max(60.0, float(self.stream.average_rate or 0)) + 1e-4  # a tie goes to the later
        stretch = _Stretch()
        for time in times:
            limit = (self.stream.start_time or 0) + int((time + slack) / self.stream.time_base)
            found = self._locate(limit)
            if stretch.wanted and (isinstance(found, Damage) or found[0] is not stretch.packets[0]):
                yield stretch
                stretch = _Stretch()
            if isinstance(found, Damage):
                yield found
                continue
            stretch.packets = max(stretch.packets, found, key=len)
            stretch.wanted.append(found[-1].pts)
        if stretch.wanted:
            yield stretch

    def _locate(self, limit: int) -> list[Any] | Damage:
        """The packets from a keyframe to the last frame that is shown at or before `limit`."""
        entries = self.stream.index_entries
        key = max(0, entries.search_timestamp(limit))
        if entries[key].timestamp > (self.packets[-1].dts if self.packets else entries[0].timestamp):
            self._seek(entries[key].timestamp, limit)
        # A frame is never shown before it is decoded, so no packet after these can be the one.
        while not (self.packets and self.packets[-1].dts > limit) and self._read():
            pass
        if self.cut_short and not (self.packets and self.packets[-1].dts >= limit):
            return Damage("is cut short or damaged")
        shown = [i for i, packet in enumerate(self.packets) if packet.pts <= limit and not packet.is_discard]
        if not shown:
            return Damage("is cut short or damaged")
        last = max(shown, key=lambda i: self.packets[i].pts)
        target = self.packets[last]
        overrun = (limit - target.pts - (target.duration or 0)) * self.stream.time_base
        if self.packets[-1].dts <= limit and overrun > _PAST_THE_END and self._is_final(target):
            return Damage("ends before its annotations do")
        # In an open group of pictures, a frame may be shown before its keyframe, and need the previous one.
        keys = [
            i for i in range(last + 1) if self.packets[i].is_keyframe and self.packets[i].pts <= target.pts
        ]
        first = keys[-1] if keys else 0
        del self.packets[:first]
        return self.packets[: last - first + 1]

    def _is_final(self, target: Any) -> bool:
        return all(packet.pts <= target.pts for packet in self.packets)

    def _seek(self, keyframe: int, limit: int) -> None:
        """Land on a keyframe that is shown by `limit`. The index has decoding times, which run ahead."""
        entries = self.stream.index_entries
        goal = limit
        while True:
            self.packets, self.cut_short = [], False
            try:
                self.container.seek(goal, stream=self.stream)
            except self.av.FFmpegError:
                self.demuxed, self.cut_short = iter(()), True
                return
            self.demuxed = self.container.demux(self.stream)
            if not self._read() or self.packets[0].pts <= limit or keyframe <= entries[0].timestamp:
                return
            goal = keyframe = entries[max(0, entries.search_timestamp(keyframe - 1))].timestamp

    def _read(self) -> bool:
        """Keep one more packet, if there is a whole one."""
        try:
            packet = next(self.demuxed, None)
        except self.av.FFmpegError:
            packet = None
        if packet is not None and packet.size and packet.pts is not None and not packet.is_corrupt:
            self.packets.append(packet)
            return True
        entries = self.stream.index_entries
        self.demuxed = iter(())
        self.cut_short = not self.packets or self.packets[-1].dts < entries[len(entries) - 1].timestamp
        return False


class _Decoder:
    """Decodes stretches, with a codec for each thread that calls it."""

    def __init__(self, av: Any, stream: Any) -> None:
        self.av, self.stream = av, stream
        self.name, self.extradata = stream.codec_context.name, stream.codec_context.extradata
        self.start, self.time_base = stream.start_time or 0, stream.time_base
        self.turns: int | None = None
        self.local = threading.local()

    def learn_rotation(self, keyframe: Any) -> None:
        """The container says how the camera was turned, but tells only the frames of its own codec."""
        codec = self.stream.codec_context
        with suppress(self.av.FFmpegError):
            for frame in codec.decode(keyframe) + codec.decode(None):
                self.turns = round(frame.rotation / 90)
        codec.flush_buffers()

    def decode(self, stretch: _Stretch | Damage) -> list[Frame | Damage]:
        if isinstance(stretch, Damage):
            return [stretch]
        order = {packet.pts: i for i, packet in enumerate(stretch.packets)}
        # The decoder paints over damage, and all that it decodes later may refer to that.
        sound = len(stretch.packets)
        frames = {}
        for pts, frame in self._frames(stretch):
            if frame is None or frame.is_corrupt:
                sound = min(sound, order.get(pts, 0))
            elif pts in stretch.wanted:
                rgb = np.rot90(frame.to_ndarray(format="rgb24"), self.turns or 0)
                frames[pts] = Frame(float((pts - self.start) * self.time_base), rgb)
        damage = Damage("has frames that do not decode")
        return [frames.get(pts, damage) if order[pts] < sound else damage for pts in stretch.wanted]

    def _frames(self, stretch: _Stretch) -> Iterator[tuple[int, Any]]:
        """Time stamps and frames. A packet that fails gives None."""
        if not hasattr(self.local, "codec"):
            self.local.codec = self.av.CodecContext.create(self.name, "r")
            self.local.codec.extradata, self.local.codec.thread_count = self.extradata, 1
        codec, first = self.local.codec, stretch.packets[0].pts
        for packet in [*(packet for packet in stretch.packets if packet.pts >= first), None]:
            codec.skip_frame = "DEFAULT" if packet is None or packet.pts in stretch.wanted else "NONREF"
            try:
                yield from [(frame.pts, frame) for frame in codec.decode(packet)]
            except self.av.FFmpegError:
                yield first if packet is None else packet.pts, None
        codec.flush_buffers()
