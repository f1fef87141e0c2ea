"""Opening a video file with PyAV, and going through its packets whatever damage it has."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from homolog.errors import ImageError
from homolog.images.video_library import load_pyav

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

RAW_FORMATS = ("h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe")  # streams without a container, or timestamps
# A playlist that is named like a video must not make FFmpeg open other files or addresses.
_ONLY_VIDEOS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(("mov", "avi", "matroska", "mpegts", "mpeg", "asf", *RAW_FORMATS)),
}


@contextmanager
def opened(path: str) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    # Before PyAV 19, which has no such argument, a tag that is not UTF-8 would stop the reading.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    with av.open(path, container_options=_ONLY_VIDEOS, **lenient) as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise ImageError(f"{path} holds no video that can be read. Save it as H.264 MP4.")
        yield container, stream


def packets_of(container: "InputContainer", stream: "VideoStream") -> Iterator["Packet[Any]"]:
    import av

    # A packet is called corrupt at each seam of joined recordings too. Only at the end is it a part of one.
    doubtful = []
    with suppress(av.InvalidDataError, av.EOFError):  # a cut-off file ends here
        for packet in filter(lambda packet: packet.size, container.demux(stream)):
            doubtful.append(packet)
            if not packet.is_corrupt:
                yield from doubtful
                doubtful.clear()


def decoded(stream: "VideoStream", packet: "Packet[Any] | None") -> list["VideoFrame"]:
    """The frames that are ready after this packet. None asks for all that the decoder still holds."""
    import av

    try:
        return stream.decode(packet)
    except av.FFmpegError:  # one damaged packet must not cost the rest
        return []


@contextmanager
def explained(path: str) -> Iterator[None]:
    """All reading of a video happens within this."""
    load_pyav()
    import av

    try:
        yield
    except FileNotFoundError as error:
        raise ImageError(f"{path} was not found. Put it back there, or correct its path.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise ImageError(f"{path} cannot be read: {error.strerror}. Choose a readable file.") from error
    except (av.FFmpegError, OSError, ValueError) as error:
        raise ImageError(
            f"{path} is cut off, or not a video that Homolog reads. Copy it again, or save it as H.264 MP4."
        ) from error
