"""Each frame of these videos shows its own number, in bits."""

import struct

import av
import numpy as np
import pytest
import tifffile

from homolog.errors import ImageError
from homolog.images import video_index, video_stream
from homolog.images.loading import load_image
from homolog.images.video import frame_times, probe, read_frame, read_frames
from numbered_video_support import (
    FRAMES,
    KINDS,
    as_decoded,
    assert_exact,
    cut_at_second_keyframe,
    filmed,
    number_on,
    picture,
    rewrapped,
)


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
    video.write_bytes(video.read_bytes()[: video.stat().st_size * (8 if kind.endswith("mp4") else 6) // 10])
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
    [
        (None, "was not found"),
        (b"", "is empty"),
        (b"just some text", "not a video"),
        (0.5, "cut off"),
        (b"FLV\x01" + bytes(99), "is a Flash video"),
    ],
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


@pytest.mark.parametrize("kind", ["raw.h264", "open-gop.h264", "raw.hevc"])
@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_a_stream_that_was_copied_into_a_container_keeps_its_order(tmp_path, kind, container):
    assert_exact(rewrapped(tmp_path / f"a.{container}", kind))


@pytest.mark.parametrize(("kind", "name"), [("mpeg2.mpg", "a.m2ts"), ("mpeg4.avi", "a.avi")])
def test_frames_that_need_what_was_cut_off_have_no_number(tmp_path, kind, name):
    video = cut_at_second_keyframe(tmp_path / name, kind)
    assert_exact(video, as_decoded(video))


def test_joined_recordings_are_numbered_on_where_the_clock_starts_again(tmp_path):
    video = filmed(tmp_path / "a.mts", "h264.mts")
    video.write_bytes(video.read_bytes() * 2)
    assert_exact(video, as_decoded(video))


def test_a_damaged_frame_shifts_no_later_number(tmp_path):
    video = filmed(tmp_path / "a.avi", "mjpeg.avi")
    with av.open(str(video)) as container:
        packet = list(container.demux())[30]
    video.write_bytes(video.read_bytes().replace(bytes(packet), bytes(packet.size)))
    expected = [(n, n) for n in range(FRAMES) if n != 30]
    assert [(n, number_on(pixels)) for n, pixels in read_frames(video)] == expected


def fields_stream(count):
    """H.264 with each field a picture of its own, uncompressed. No encoder at hand writes those."""

    def golomb(value):
        return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)

    def packed(bits):
        size = -(-len(bits) // 8)
        return int(bits.ljust(8 * size, "0"), 2).to_bytes(size)

    def unit(kind, body):
        return bytes([0, 0, 0, 1, 0x60 | kind]) + body

    sequence = "1" + "1" + "1" + golomb(4) + golomb(2) + "0" + golomb(7) + "1" + "00100" + "1"
    data = unit(7, bytes([77, 0, 30]) + packed(sequence)) + unit(8, packed("1100111000111000" + "1"))
    for number in range(count):
        for bottom in (0, 1):
            since = number % 12
            is_start = not (since or bottom)
            bits = "1" + golomb(7) + "1" + f"{since:04b}1{bottom}" + golomb(number // 12) * is_start
            bits += f"{2 * since + bottom:08b}" + ("00" if is_start else "0") + "1"
            body = b""
            for bit in range(8):
                body += packed(bits + golomb(25)) + bytes(
                    [235 if number >> bit & 1 else 16] * 256 + [128] * 128
                )
                bits = ""
            data += unit(5 if is_start else 1, body + b"\x80")
    return data


def test_two_fields_are_one_frame(tmp_path):
    (video := tmp_path / "a.h264").write_bytes(fields_stream(30))
    assert as_decoded(video) == list(range(30))
    assert_exact(video, range(30))


@pytest.mark.parametrize("make", [rewrapped, lambda path: filmed(path.with_suffix(".h264"), "raw.h264")])
def test_opening_and_seeking_decode_only_a_few_frames(tmp_path, monkeypatch, make):
    video, calls, decoded = make(tmp_path / "a.mp4"), [], video_stream.decoded
    for module in (video_index, video_stream):
        monkeypatch.setattr(module, "decoded", lambda *given: calls.append(1) or decoded(*given))
    probe(video)
    assert len(calls) < 12
    calls.clear()
    assert number_on(read_frame(video, 42)) == 42
    assert len(calls) < 30


def deep_video(path, frames, pixel_format):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, {"g": "4"}, width=128, height=32)
        stream.codec_context.pix_fmt = pixel_format
        for values in frames:
            frame = av.VideoFrame(128, 32, pixel_format)
            for plane in frame.planes:
                plane.update(values.astype("<u2").tobytes())
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("pixel_format", ["gray16le", "gray12le", "gbrp12le"])
def test_twelve_bits_get_the_contrast_of_such_a_tiff(tmp_path, pixel_format):
    values = np.tile(np.linspace(300, 3900, 128).astype(np.uint16), (32, 1))
    tifffile.imwrite(tmp_path / "a.tif", values)
    pixels = read_frame(deep_video(tmp_path / "a.mkv", [values] * 3, pixel_format), 1)
    assert (pixels.min(), pixels.max()) == (0, 255)
    assert np.abs(pixels.astype(int) - load_image(tmp_path / "a.tif")).max() <= 1


def test_the_contrast_is_steady_and_not_that_of_a_dark_start(tmp_path):
    frames = [1000 + picture(number)[..., 0].astype(int) * (number // 4) for number in range(32)]
    for values in frames:
        values[0, 0] = 1200
    video = deep_video(tmp_path / "a.mkv", frames, "gray16le")
    assert {int(pixels[0, 0, 0]) for _, pixels in read_frames(video)} == {round(200 / 7)}
    assert read_frame(video, 31).max() == 255


def test_an_unknown_codec_and_a_file_of_sound_are_named(tmp_path):
    video = filmed(tmp_path / "a.avi", "mjpeg.avi")
    with av.open(str(tmp_path / "b.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    video.write_bytes(video.read_bytes().replace(b"MJPG", b"ZQ12").replace(b"\xff\xd8", b"\0\0"))
    for path, cause in ((video, "no decoder"), (tmp_path / "b.mp4", "only sound")):
        with pytest.raises(ImageError, match=cause):
            probe(path)
