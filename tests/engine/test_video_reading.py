"""Each frame of these videos shows its own number, in bits."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from homolog.errors import ImageError
from homolog.images.video import frame_times, probe, read_frame, read_frames

FRAMES = 64
KINDS = {
    "h264.mp4": ("libx264", {"bf": "3"}),
    "open-gop.mp4": ("libx264", {"x264-params": "open-gop=1:bframes=3:b-adapt=0:scenecut=0"}),
    "h264.mov": ("libx264", {}),
    "h264.mkv": ("libx264", {"bf": "3"}),
    "h264.mts": ("libx264", {"bf": "3"}),
    "h264.avi": ("libx264", {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "sc_threshold": "1000000000"}),
    "mjpeg.avi": ("mjpeg", {}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
}


def picture(number):
    bits = np.array([255 * (number >> bit & 1) for bit in range(8)], np.uint8)
    return np.repeat(np.tile(np.repeat(bits, 16), (32, 1))[..., None], 3, axis=2)


def number_on(pixels):
    return sum(int(pixels[16, 8 + 16 * bit, 0] > 128) << bit for bit in range(8))


def filmed(path, kind="h264.mp4", stamps=range(FRAMES), **container_options):
    codec, options = KINDS[kind]
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(codec, 25, {"g": "20", **options}, width=128, height=32)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def assert_exact(video, frames=FRAMES):
    assert [(n, number_on(pixels)) for n, pixels in read_frames(video)] == [(n, n) for n in range(frames)]
    for start in range(0, frames, 6):
        assert [number_on(pixels) for _, pixels in read_frames(video, start, start + 1)] == [start]
    order = np.random.default_rng(0).permutation(frames).tolist()[:40]
    assert [number_on(read_frame(video, number)) for number in order] == order


@pytest.mark.parametrize("kind", KINDS)
def test_frames_come_by_exact_number(tmp_path, kind):
    video = filmed(tmp_path / f"é {kind}", kind)
    assert probe(video) == (128, 32, FRAMES, pytest.approx(25), "")
    assert_exact(video)


@pytest.mark.parametrize("kind", ["h264.mp4", "h264.mkv", "mjpeg.avi"])
def test_a_variable_frame_rate_shifts_no_number(tmp_path, kind):
    stamps = np.cumsum(np.random.default_rng(0).integers(1, 6, FRAMES))
    video = filmed(tmp_path / kind, kind, (stamps - stamps[0]).tolist())
    assert probe(video).problem == ""
    assert_exact(video)
    if kind != "mjpeg.avi":
        assert frame_times(video) == pytest.approx((stamps - stamps[0]) / 25)


def test_frames_that_were_trimmed_off_without_encoding_are_not_counted(tmp_path):
    video = filmed(tmp_path / "a.mp4", stamps=range(-5, FRAMES - 5))
    assert probe(video)[2:] == (FRAMES - 5, pytest.approx(25), "")
    assert [number_on(read_frame(video, number)) for number in (50, 0)] == [55, 5]


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    video = filmed(tmp_path / "a.mp4")
    data = video.read_bytes()
    assert b"Lavf" in data
    video.write_bytes(data.replace(b"Lavf", b"L\xe4vf").replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert number_on(read_frame(video, 5)) == 5


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_a_phone_s_rotation_is_applied(tmp_path, turns):
    video, turn = filmed(tmp_path / "a.mov"), (-1j) ** turns
    data, (cosine, sine) = bytearray(video.read_bytes()), (round(x * 2**16) for x in (turn.real, turn.imag))
    struct.pack_into(
        ">5i", data, data.rindex(b"tkhd") + 44, cosine, sine, 0, -sine, cosine
    )  # the track's matrix
    video.write_bytes(data)
    pixels = read_frame(video, 5)
    assert probe(video)[:2] == pixels.shape[1::-1]
    assert number_on(np.rot90(pixels, -turns)) == 5


@pytest.mark.parametrize("kind", ["h264.mp4", "h264.mkv", "mjpeg.avi"])
def test_a_cut_off_video_gives_what_it_has_and_says_so(tmp_path, kind, caplog):
    video = filmed(tmp_path / kind, kind, **({"movflags": "faststart"} if kind.endswith("mp4") else {}))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 6 // 10])
    info = probe(video)
    assert 0 < info.frames < FRAMES
    assert f"{kind} is cut off after {info.frames} of its" in info.problem
    numbers = [(number, number_on(pixels)) for number, pixels in read_frames(video)]
    assert len(numbers) == info.frames
    assert all(number == shown for number, shown in numbers[:-3])
    assert info.problem in caplog.text
    with pytest.raises(ImageError, match=r"no frame 63.*cut off"):
        read_frame(video, 63)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "was not found"), (b"", "is empty"), (b"just some text", "not a video"), (0.5, "cut off")],
)
def test_an_unreadable_video_is_named_with_the_cause(tmp_path, content, cause):
    video = tmp_path / "a.mp4"
    if isinstance(content, float):
        content = filmed(video).read_bytes()[:1500]
    if content is not None:
        video.write_bytes(content)
    with pytest.raises(ImageError, match=rf"a\.mp4 .*{cause}"):
        read_frame(video, 0)


def test_a_replaced_video_is_read_afresh(tmp_path):
    video = filmed(tmp_path / "a.mp4")
    read_frame(video, 3)
    filmed(video, stamps=range(10))
    with pytest.raises(ImageError, match="has 10 frames"):
        read_frame(video, 10)
