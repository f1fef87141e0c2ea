"""Writing pictures as an H.264 MP4 file, which every player opens."""

import os
from collections.abc import Generator, Iterable
from fractions import Fraction

from homolog.arrays import Pixels
from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.images.video_library import load_pyav

_TICKS = 90_000  # a second
_OPTIONS = {"crf": "19", "preset": "veryfast", "g": "25"}


def write_video(
    path: str | os.PathLike[str], frames: Iterable[tuple[float, Pixels]], rate: float
) -> Generator[int, None, None]:
    """Write RGB frames of one size, each with its time in seconds. Yields how many have been written.

    `rate` is the usual number of frames a second. An odd last row or column is left out, as H.264 needs.
    """
    load_pyav()
    import av

    with atomic_write(path) as file:
        try:
            with av.open(file, "w", "mp4") as container:
                stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), _OPTIONS)
                assert isinstance(stream, av.VideoStream)
                codec = stream.codec_context
                codec.time_base = Fraction(1, _TICKS)
                for count, (time, pixels) in enumerate(frames, 1):
                    if count == 1:
                        codec.height, codec.width = (side // 2 * 2 for side in pixels.shape[:2])
                    frame = av.VideoFrame.from_ndarray(pixels[: codec.height, : codec.width], "rgb24")
                    frame.pts, frame.time_base = round(time * _TICKS), Fraction(1, _TICKS)
                    container.mux(stream.encode(frame))
                    yield count
                container.mux(stream.encode())
        except av.FFmpegError as error:
            raise SaveError(f"Could not write {path}: {error.strerror}. Choose another place.") from error
