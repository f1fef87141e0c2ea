"""Numbering a video's frames as the decoder gives them, without decoding more than the first few.

Seeking by time and multiplying by the frame rate misses frames. So a file's packets are listed once. Where
their timestamps tell the order of showing, a frame's number is the rank of its own. Elsewhere, as in AVI, in
a raw stream and in one that was copied into MP4, frames are counted as they come from the last keyframe.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.errors import ImageError
from homolog.images.video_packets import RAW_FORMATS, decoded, opened, packets_of

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

REORDERING = 17  # a frame is shown fewer than this many places from where it is stored
USUAL_RATE = 25.0
_FIRST_FRAMES = 6  # enough to see in which order the decoder gives them


@dataclass(frozen=True, eq=False)
class Footage:
    """What is known of a video of any kind."""

    path: str
    size: tuple[int, int]  # upright
    times: Floats  # of each frame, in seconds
    rate: float
    is_rate_stated: bool  # or else it is `USUAL_RATE`
    promised: int  # how many frames the header says there are, if the file ends early; else 0

    def __len__(self) -> int:
        return len(self.times)


class Packets(NamedTuple):
    """In the order that they are stored. What the file does not say is NaN."""

    pts: Floats
    dts: Floats
    offsets: Floats
    is_key: Bools
    is_hidden: Bools  # trimmed off by an editor
    is_corrupt: Bools


@dataclass(frozen=True, eq=False)
class Index(Footage):
    container: str
    bits: int  # of each value
    is_grey: bool
    reorder_depth: int  # how many frames the decoder holds back, as they are stored out of order
    tick: float  # the packets' unit of time, in seconds
    nominal_rate: float  # as the container states it
    packets: Packets
    gives_frame: Bools  # for each packet
    stamps: Ints | None  # of each frame; None where frames are counted
    is_marked_by_time: bool  # whether a packet is known again after a seek by its timestamp, or by its offset
    keyframes: Ints  # (keyframes, 2): the number of each, at the least, and its place among the packets

    def keyframe_before(self, number: int) -> int:
        return int(self.keyframes[: self.keyframes_up_to(number), 0].max(initial=0))

    def keyframes_up_to(self, number: int) -> int:
        return int(np.searchsorted(self.keyframes[:, 0], number, "right"))


def read_index(path: str) -> Index:
    with opened(path) as (container, stream):
        packets, first, shown, delay = _listed(container, stream)
        if first is None:
            raise ImageError(f"{path} has no frame that can be read. Copy it again, or save it as H.264 MP4.")
        name, codec, tick = container.format.name, stream.codec_context, float(stream.time_base or 1)
        gives = _giving_frames(packets, shown, first.interlaced_frame)
        pts = packets.pts[gives]
        has_stamps = name not in ("avi", *RAW_FORMATS) and _are_in_order(pts)
        is_timed = has_stamps and not _increases(pts) and _increases(packets.pts[shown])
        clock = np.sort(pts) if has_stamps else packets.dts[gives]  # AVI's leaves a place for a dropped frame
        usual_rate = float(stream.guessed_rate or USUAL_RATE)
        has_clock = (has_stamps or name == "avi") and _increases(clock)
        times = (clock - clock[0]) * tick if has_clock else np.arange(len(pts)) / usual_rate
        rate = float((len(times) - 1) / times[-1] if times[-1] > 0 else usual_rate)
        is_findable = np.isfinite(packets.pts if has_stamps else packets.offsets)
        keys = np.flatnonzero(packets.is_key & is_findable & gives)
        numbers = np.searchsorted(clock, packets.pts[keys]) if is_timed else np.cumsum(gives)[keys] - 1
        end = np.fmax.reduce(np.fmax(packets.pts, packets.dts)) * tick
        return Index(
            path,
            (first.height, first.width) if round(first.rotation / 90) % 2 else (first.width, first.height),
            times,
            rate,
            name not in RAW_FORMATS or (name in ("h264", "hevc") and bool(codec.framerate)),
            _promised(container, stream, len(gives), end, rate),
            name,
            max(component.bits for component in first.format.components),
            first.format.name.startswith("gray"),
            max(delay, 1) if codec.has_b_frames else 0,
            tick,
            float(stream.average_rate or usual_rate),
            packets,
            gives,
            clock.astype(np.int64) if is_timed else None,
            has_stamps,
            np.c_[numbers, keys],
        )


def _listed(
    container: "InputContainer", stream: "VideoStream"
) -> tuple[Packets, "VideoFrame | None", Ints, int]:
    """All packets; the first frame; the packets that the first few came from; how late the first came."""
    frames: list[VideoFrame] = []
    rows, is_decoding, delay = [], True, 0
    wanted = _FIRST_FRAMES if stream.codec_context and stream.codec_context.codec.reorder else 1
    for place, packet in enumerate(packets_of(container, stream)):
        flags = packet.is_keyframe, packet.is_discard, packet.is_corrupt
        rows.append((packet.pts, packet.dts, packet.pos, *flags))
        if is_decoding:
            packet.pts = place  # comes back on the frame made of it
            ready = decoded(stream, packet)
            delay = place - (ready[0].pts or 0) if ready and not frames else delay
            frames += ready
            is_decoding = len(frames) < wanted
    frames += decoded(stream, None)
    columns = np.array(rows, float).reshape(-1, 6).T
    shown = np.array([frame.pts for frame in frames if frame.pts is not None], int)
    return Packets(*columns[:3], *(columns[3:] > 0)), next(iter(frames), None), shown, delay


def _giving_frames(packets: Packets, shown: Ints, is_interlaced: bool) -> Bools:
    gives, places = ~packets.is_hidden, np.unique(shown)
    if is_interlaced and len(places) >= _FIRST_FRAMES and (np.diff(places[1:]) == 2).all():
        gives[places[1] % 2 ^ 1 :: 2] = False  # camcorders store each field by itself
    # A file that was cut from a longer one starts with frames that need what lay before the cut.
    gives[np.setdiff1d(np.arange(places[:2].max(initial=0)), places)] = False
    return gives


def _increases(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and (np.diff(values) > 0).all())


def _are_in_order(stamps: Floats) -> bool:
    """Not so where recordings were joined, and the clock starts again."""
    moves = np.argsort(stamps) - np.arange(len(stamps))
    return _increases(np.sort(stamps)) and bool(np.abs(moves).max(initial=0) <= 2 * REORDERING)


def _promised(container: "InputContainer", stream: "VideoStream", found: int, end: float, rate: float) -> int:
    if container.format.name == "avi":  # its count includes the empty places of dropped frames
        return stream.frames if stream.frames > (end / float(stream.time_base or 1)) + REORDERING else 0
    if stream.frames:
        return stream.frames if stream.frames > found else 0
    hours, minutes, seconds = 0.0, 0.0, 0.0
    with suppress(ValueError):  # Matroska states no count, but usually the stream's length
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
    lacking = 3600 * hours + 60 * minutes + seconds - end
    return found + round(lacking * rate) - 1 if max(1.0, 2 / rate) < lacking < 1e9 else 0
