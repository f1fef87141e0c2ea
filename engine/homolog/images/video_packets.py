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
_UNREAD = {  # by how the file starts, whatever it is named
    b"FLV": "a Flash video",
    b"GIF8": "a GIF",
    b"OggS": "an Ogg file",
    b"YUV4MPEG": "a Y4M video",
    b"DHAV": "a Dahua camera's recording",
    b"\x06\x0e\x2b\x34": "an MXF video",
    b"\xed\xfe\0\0": "a NorPix sequence",
    b"CI,\0": "a Phantom CINE video",
}


@contextmanager
def opened(path: str) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    # Before PyAV 19, which has no such argument, a tag that is not UTF-8 would stop the reading.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    with av.open(path, container_options=_ONLY_VIDEOS, **lenient) as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ImageError(f"{path} {_without_video(container)}")
        yield container, stream


def _without_video(container: "InputContainer") -> str:
    if container.streams.video:
        return "is a video in a codec that Homolog has no decoder for. Save it as H.264 MP4."
    if container.streams.audio:
        return "holds only sound. Choose a file with a picture."
    return "holds no video that can be read. Save it as H.264 MP4."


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
        if kind := _unread_kind(path):
            raise ImageError(
                f"{path} is {kind}, which Homolog does not read. Save it as H.264 MP4."
            ) from error
        raise ImageError(
            f"{path} is cut off, or not a video that Homolog reads. Copy it again, or save it as H.264 MP4."
        ) from error


def _unread_kind(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        head = file.read(16)
        return next((kind for sign, kind in _UNREAD.items() if head.startswith(sign)), None)
    return None
