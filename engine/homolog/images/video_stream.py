"""Numbering and decoding a video's frames with PyAV.

Seeking by time and multiplying by the frame rate misses frames. So a file's packets are listed once, and a
frame's number is the rank of its timestamp. AVI has no such timestamps: there, frames are counted.
"""

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache, cached

from homolog.arrays import Floats, Ints, Pixels
from homolog.errors import ImageError
from homolog.images.video_fingerprint import refuse_unexpected

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

_REORDERING = 17  # a frame is shown fewer than this many places from where it is stored
_USUAL_RATE = 25.0
# A playlist that is named like a video must not make FFmpeg open other files or addresses.
_ONLY_VIDEOS = {"protocol_whitelist": "file", "format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf"}


@dataclass(frozen=True, eq=False)
class Index:
    path: str
    size: tuple[int, int]  # upright
    times: Floats  # of each frame, in seconds
    rate: float
    promised: int  # how many frames the header says there are, if the file ends early; else 0
    stamps: Ints | None  # of each frame; None where frames are counted
    keyframes: Ints  # (keyframes, 3): the first frame sure to come right from there, its mark, its seek time
    marks: Ints  # of each packet, to know it again after a seek: its timestamp, or else its place in the file

    def __len__(self) -> int:
        return len(self.times)

    def keyframe_before(self, number: int) -> int:
        return int(self.keyframes[: self.keyframes_up_to(number), 0].max(initial=0))

    def keyframes_up_to(self, number: int) -> int:
        return int(np.searchsorted(self.keyframes[:, 0], number, "right"))


def index_of(video: str | os.PathLike[str]) -> Index:
    path = os.path.abspath(video)
    with _explained(path):
        status = os.stat(path)
        if not status.st_size:
            raise ImageError(f"{path} is empty (0 bytes). Copy or export it again.")
        refuse_unexpected(path)
        return _index(path, status.st_mtime_ns, status.st_size)


@cached(LRUCache(16), condition=threading.Condition())  # threads that ask together wait for one reading
def _index(path: str, *_stamp: int) -> Index:
    with _opened(path) as (container, stream):
        rows, first = [], None
        for packet in _packets(container, stream):
            flags = packet.is_keyframe, packet.is_discard
            rows.append((packet.pts, packet.dts, packet.pos or -1, *flags))
            first = first or next(iter(_decoded(stream, packet)), None)
        first = first or next(iter(_decoded(stream, None)), None)
        if first is None:
            raise ImageError(f"{path} has no frame that can be read. Copy it again, or save it as H.264 MP4.")
        pts, dts, places, is_key, is_hidden = np.array(rows, float).T
        stamps = np.sort(pts[is_hidden == 0])
        is_timed = container.format.name != "avi" and bool(
            (np.diff(stamps) > 0).all() & np.isfinite(pts).all()
        )
        usual_rate = float(stream.guessed_rate or _USUAL_RATE)
        tick = float(stream.time_base or 1)
        times = (stamps - stamps[0]) * tick if is_timed else np.arange(len(rows)) / usual_rate
        keys = np.flatnonzero(is_key)
        marks = pts if is_timed else places
        sure_from = np.searchsorted(stamps, pts[keys]) if is_timed else keys + _REORDERING
        keyframes = np.c_[sure_from, marks[keys], np.fmin(pts, dts)[keys]]
        rate = (len(times) - 1) / times[-1] if times[-1] > 0 else usual_rate
        return Index(
            path,
            upright(first).shape[1::-1],
            times,
            float(rate),
            _promised(container, stream, len(rows), np.fmax.reduce(np.fmax(pts, dts)) * tick, rate),
            stamps.astype(np.int64) if is_timed else None,
            keyframes[np.isfinite(keyframes).all(axis=1) & (keyframes[:, 1] != -1)].astype(np.int64),
            marks.astype(np.int64),
        )


def _promised(container: "InputContainer", stream: "VideoStream", found: int, end: float, rate: float) -> int:
    if container.format.name == "avi":  # its count includes the empty places of dropped frames
        return stream.frames if stream.frames > (end / float(stream.time_base or 1)) + _REORDERING else 0
    if stream.frames:
        return stream.frames if stream.frames > found else 0
    hours, minutes, seconds = 0.0, 0.0, 0.0
    with suppress(ValueError):  # Matroska states no count, but usually the stream's length
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
    lacking = 3600 * hours + 60 * minutes + seconds - end
    return found + round(lacking * rate) - 1 if max(1.0, 2 / rate) < lacking < 1e9 else 0


def decode(index: Index, start: int) -> Generator[tuple[int, "VideoFrame"], None, None]:
    """The frames with their numbers, from frame `start` or somewhat before it to the end."""
    with _explained(index.path):
        # Some containers seek past the place asked for. Then try an earlier keyframe, and last the start.
        last = index.keyframes_up_to(start) - 1
        for keyframe in [*(row for row in (last, last - 1) if row > 0), None]:
            with _opened(index.path) as (container, stream):
                stream.codec_context.thread_type = "AUTO"
                packets = _packets(container, stream)
                first = 0
                if keyframe is not None:
                    _, mark, time = index.keyframes[keyframe].tolist()
                    if (found := _seek(container, stream, index, mark, time)) is None:
                        continue
                    packets, first = found, int(np.argmax(index.marks == mark))
                yield from (
                    _counted(stream, packets, first)
                    if index.stamps is None
                    else _timed(stream, packets, index.stamps)
                )
                return


def _seek(
    container: "InputContainer", stream: "VideoStream", index: Index, mark: int, time: int
) -> Iterator["Packet[Any]"] | None:
    """The packets from the keyframe with this mark on, or None if the seek missed it."""
    import av

    with suppress(av.FFmpegError):
        container.seek(time, stream=stream)
        packets = _packets(container, stream)
        for packet in packets:
            here = packet.pos if index.stamps is None else packet.pts
            if here == mark:
                return chain([packet], packets)
            if packet.is_keyframe and here is not None and here > mark:
                break
    return None


def _timed(
    stream: "VideoStream", packets: Iterator["Packet[Any]"], stamps: Ints
) -> Iterator[tuple[int, "VideoFrame"]]:
    for packet in chain(packets, [None]):
        for frame in _decoded(stream, packet):
            number = int(np.searchsorted(stamps, frame.pts or 0))
            if number < len(stamps) and stamps[number] == frame.pts:
                yield number, frame


def _counted(
    stream: "VideoStream", packets: Iterator["Packet[Any]"], first: int
) -> Iterator[tuple[int, "VideoFrame"]]:
    def frames() -> Iterator["VideoFrame"]:
        for place, packet in enumerate(packets, first):
            packet.pts = place  # comes back on the frame made of it
            yield from _decoded(stream, packet)
        yield from _decoded(stream, None)

    coming = frames()
    ahead = list(islice(coming, _REORDERING + 1 if first else 0))
    # The decoder drops frames that are stored after the keyframe but shown before it: they need older ones.
    places = {frame.pts or 0 for frame in ahead}
    dropped = min((place - first - 1 for place in places if place > first), default=0)
    yield from enumerate(chain(ahead, coming), first + dropped)


def upright(frame: "VideoFrame") -> Pixels:
    """The frame's pixels, turned as a phone's rotation tag says."""
    pixels = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)


def _packets(container: "InputContainer", stream: "VideoStream") -> Iterator["Packet[Any]"]:
    import av

    with suppress(av.InvalidDataError, av.EOFError):  # a cut-off file ends here
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)


def _decoded(stream: "VideoStream", packet: "Packet[Any] | None") -> list["VideoFrame"]:
    import av

    try:
        return stream.decode(packet)
    except av.FFmpegError:  # one damaged packet must not cost the rest
        return []


@contextmanager
def _opened(path: str) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    # Before PyAV 19, which has no such argument, a tag that is not UTF-8 would stop the reading.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    with av.open(path, container_options=_ONLY_VIDEOS, **lenient) as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise ImageError(f"{path} holds no video that can be read. Save it as H.264 MP4.")
        yield container, stream


@contextmanager
def _explained(path: str) -> Iterator[None]:
    import av

    try:
        yield
    except FileNotFoundError as error:
        raise ImageError(f"{path} was not found. Put it back there, or correct its path.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise ImageError(f"{path} cannot be read: {error.strerror}. Choose a readable file.") from error
    except (av.FFmpegError, OSError, ValueError) as error:
        raise ImageError(
            f"{path} is cut off, damaged or not a video. Copy it again, or save it as H.264 MP4."
        ) from error
