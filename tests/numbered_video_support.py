"""Videos in which each frame shows its own number, in bits."""

from fractions import Fraction

import av
import numpy as np

from homolog.images.loading import write_image
from homolog.images.video import probe, read_frame, read_frames

FRAMES = 64
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
KINDS = {
    "h264.mp4": ("libx264", B_FRAMES),
    "open-gop.mp4": ("libx264", {"x264-params": "open-gop=1:bframes=3:b-adapt=0:scenecut=0"}),
    "h264.mov": ("libx264", {}),
    "h264.mkv": ("libx264", B_FRAMES),
    "h264.mts": ("libx264", B_FRAMES),
    "h264.avi": ("libx264", B_FRAMES),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "sc_threshold": "1000000000"}),
    "mjpeg.avi": ("mjpeg", {}),
    "h264.m2ts": ("libx264", B_FRAMES),
    "raw.h264": ("libx264", B_FRAMES),
    "open-gop.h264": ("libx264", {"x264-params": "open-gop=1:bframes=3:b-adapt=0:scenecut=0"}),
    "no-b-frames.mp4": ("libx264", {"bf": "0"}),
    "raw.hevc": (
        "libx265",
        {"x265-params": "log-level=none:keyint=20:min-keyint=20:pools=none:b-adapt=0:scenecut=0"},
    ),
    "raw.mjpeg": ("mjpeg", {}),
    "jpeg2000.mj2": ("jpeg2000", {}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
}


def picture(number):
    bits = np.array([255 * (number >> bit & 1) for bit in range(8)], np.uint8)
    return np.repeat(np.tile(np.repeat(bits, 16), (32, 1))[..., None], 3, axis=2)


def number_on(pixels):
    return sum(int(pixels[16, 8 + 16 * bit, 0] > 128) << bit for bit in range(8))


def filmed(path, kind="h264.mp4", stamps=range(FRAMES), **container_options):
    codec, options = KINDS[kind]
    with av.open(
        str(path), "w", "mov" if kind.endswith("mj2") else None, options=container_options
    ) as container:
        stream = container.add_stream(codec, 25, {"g": "20", **options}, width=128, height=32)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def assert_exact(video, shown=range(FRAMES)):
    assert probe(video).frames == len(shown)
    assert [(n, number_on(pixels)) for n, pixels in read_frames(video)] == list(enumerate(shown))
    for start in {*range(0, len(shown), 6), *range(18, min(23, len(shown)))}:
        assert [number_on(pixels) for _, pixels in read_frames(video, start, start + 1)] == [shown[start]]
    order = np.random.default_rng(0).permutation(len(shown)).tolist()[:30]
    assert [number_on(read_frame(video, number)) for number in order] == [shown[number] for number in order]


def rewrapped(path, kind="raw.h264", skipped=0):
    """A raw stream copied into a container, as `ffmpeg -c copy` does: it is stamped in the order stored."""
    raw = filmed(path.with_name(f"source-{kind}"), kind)
    with av.open(str(raw)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for place, packet in enumerate(packets[skipped:]):
            packet.stream, packet.time_base = stream, Fraction(1, 25)
            packet.pts, packet.dts, packet.duration = place, place, 1
            target.mux(packet)
    return path


def cut_at_second_keyframe(path, kind):
    """Its first frames need some that are gone, as in each later part of a camcorder's long recording."""
    whole = filmed(path.with_name(f"whole-{kind}"), kind)
    with av.open(str(whole)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        start = [place for place, packet in enumerate(packets) if packet.is_keyframe][1]
        for place, packet in enumerate(packets[start:]):
            packet.stream = stream
            if path.suffix == ".avi":
                packet.pts = packet.dts = place
            target.mux(packet)
    return path


def as_decoded(video):
    """What each frame shows, from a plain run of the decoder."""
    with av.open(str(video)) as container:
        return [number_on(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def folder_of_frames(folder, count, name="{}.png"):
    folder.mkdir()
    for number in range(count):
        write_image(folder / name.format(number), picture(number))
    return folder
