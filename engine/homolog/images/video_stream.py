"""Decoding an indexed video from any frame on."""

import heapq
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from homolog.arrays import Ints, Pixels
from homolog.images.contrast import to_pixels
from homolog.images.threads import thread_limit
from homolog.images.video_contrast import sample_of, spread_frames
from homolog.images.video_index import REORDERING, Index
from homolog.images.video_packets import RAW_FORMATS, decoded, explained, opened, packets_of

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

NumberedFrame: TypeAlias = tuple[int, "VideoFrame"]
_SOUGHT_BY_OFFSET = ("mpegts", "mpeg", *RAW_FORMATS)
_MOST_THREADS = 16  # as FFmpeg advises
_CONSUMER_BITS = 10  # up to which a colour video is exposed for a screen, as a phone's is


def decode(index: Index, start: int) -> Generator[NumberedFrame, None, None]:
    """The frames with their numbers, from frame `start` or somewhat before it to the end.

    Where frames are counted, a frame's `pts` is the rank of its packet among those that give one.
    """
    with explained(index.path):
        # A seek can land past the frame asked for. Then try an earlier keyframe, and last the start.
        last = index.keyframes_up_to(start) - 1
        earlier = [index.keyframes[row].tolist() for row in (last, last - 1) if row >= 0]
        for number, place in [*(each for each in earlier if each[0] > 0), (0, 0)]:
            with opened(index.path) as (container, stream):
                stream.codec_context.thread_type = "AUTO"
                stream.codec_context.thread_count = min(thread_limit(), _MOST_THREADS)
                packets = _seek(container, stream, index, place) if place else packets_of(container, stream)
                if index.stamps is None:
                    frames = _counted(_ranked(stream, packets, index, place), number)
                    frames = _from_open_keyframe(frames) if place and index.reorder_depth else frames
                else:
                    frames = _timed(stream, packets, index.stamps)
                first = list(islice(frames, 1))
                if not place or (first and first[0][0] <= start):
                    yield from chain(first, frames)
                    return


def _seek(
    container: "InputContainer", stream: "VideoStream", index: Index, place: int
) -> Iterator["Packet[Any]"]:
    """The packets from the keyframe at this place on. None of them, if the seek missed it."""
    import av

    pts, dts, offset = (column[place] for column in index.packets[:3])
    mark = pts if index.is_marked_by_time else offset
    with suppress(av.FFmpegError, ValueError):
        if not index.is_marked_by_time and index.container in _SOUGHT_BY_OFFSET:
            container.seek(int(offset), unsupported_byte_offset=True)
        else:
            container.seek(int(np.fmin(pts, dts)), stream=stream)
        packets = packets_of(container, stream)
        for packet in packets:
            here = packet.pts if index.is_marked_by_time else packet.pos
            if here == mark:
                return chain([packet], packets)
            if packet.is_keyframe and here is not None and here > mark:
                break
    return iter(())


def _timed(stream: "VideoStream", packets: Iterator["Packet[Any]"], stamps: Ints) -> Iterator[NumberedFrame]:
    for packet in chain(packets, [None]):
        for frame in decoded(stream, packet):
            number = int(np.searchsorted(stamps, frame.pts or 0))
            if number < len(stamps) and stamps[number] == frame.pts:
                yield number, frame


def _ranked(
    stream: "VideoStream", packets: Iterator["Packet[Any]"], index: Index, first: int
) -> Iterator["VideoFrame"]:
    rank = int(index.gives_frame[:first].sum())
    for packet, gives in zip(packets, index.gives_frame[first:], strict=False):
        packet.pts = rank if gives else -1  # comes back on the frame made of it
        rank += int(gives)
        yield from (frame for frame in decoded(stream, packet) if frame.pts != -1)
    yield from (frame for frame in decoded(stream, None) if frame.pts != -1)


def _counted(frames: Iterator["VideoFrame"], due: int) -> Iterator[NumberedFrame]:
    """The frames share out their packets' ranks in order. So one that is lost shifts no later number."""
    waiting: deque[VideoFrame] = deque()
    ranks: list[int] = []
    for frame in chain(frames, [None]):
        if frame is not None:
            waiting.append(frame)
            heapq.heappush(ranks, frame.pts or 0)
        while waiting and (frame is None or ranks[0] <= due or len(waiting) > REORDERING):
            due = max(heapq.heappop(ranks), due) + 1
            yield due - 1, waiting.popleft()


def _from_open_keyframe(frames: Iterator[NumberedFrame]) -> Iterator[NumberedFrame]:
    """After a seek, the decoder drops the frames that are stored after the keyframe but shown before it."""
    if (ahead := list(islice(frames, 2)))[1:]:
        yield from chain([(ahead[1][0] - 1, ahead[0][1]), ahead[1]], frames)


def upright(index: Index, frame: "VideoFrame") -> Pixels:
    """The frame's pixels, turned as a phone's rotation tag says."""
    if index.bits > (8 if index.is_grey else _CONSUMER_BITS):
        pixels = to_pixels(_values(index, frame), like=_contrast_sample(index))
    else:
        pixels = frame.to_ndarray(format="rgb24").astype(np.uint8, copy=False)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def _values(index: Index, frame: "VideoFrame") -> NDArray[Any]:
    """As the camera counted them."""
    values = frame.to_ndarray(format="gray16le" if index.is_grey else "rgb48le").astype(np.uint16, copy=False)
    return values >> max(16 - index.bits, 0)


@cached(LRUCache(8), condition=threading.Condition())
def _contrast_sample(index: Index) -> NDArray[Any]:
    def frames() -> Iterator[NDArray[Any]]:
        near_keyframes = {min(n, index.keyframe_before(n) + REORDERING) for n in spread_frames(len(index))}
        for wanted in sorted(near_keyframes):
            with closing(decode(index, wanted)) as coming:
                yield from islice((_values(index, frame) for number, frame in coming if number >= wanted), 1)

    return sample_of(frames())
