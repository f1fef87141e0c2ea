"""A video with each track's points and skeleton drawn on it."""

import os
from collections.abc import Generator, Sequence

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import SaveError
from homolog.images.video import frame_times, probe, read_frames
from homolog.images.video_writing import write_video
from homolog.project import Tracks

# Okabe and Ito's colours and Tol's, lightened to show on dark footage.
_COLOURS = ("#3fa9f5", "#f5a623", "#16c79a", "#f078b4", "#b08cff", "#d4d929", "#5fdde5", "#ff7a59")
_SHIFT = 4  # OpenCV draws between pixels when given fixed-point positions


def track_colours(tracks: Sequence[str]) -> dict[str, str]:
    """A numbered track keeps its colour when others come and go."""
    return {
        track: _COLOURS[(int(track) - 1 if track.isdecimal() else place) % len(_COLOURS)]
        for place, track in enumerate(tracks)
    }


def edge_rows(names: Sequence[str], skeleton: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
    """The skeleton as pairs of rows of a pose."""
    return [(names.index(a), names.index(b)) for a, b in skeleton if a in names and b in names]


def write_drawn_video(
    path: str | os.PathLike[str], video: str, tracks: Tracks, skeleton: Sequence[tuple[str, str]]
) -> Generator[float, None, None]:
    """Write the frames from the first tracked one to the last as an MP4 file. Yields the fraction done."""
    if os.path.exists(path) and os.path.exists(video) and os.path.samefile(path, video):
        raise SaveError(f"{path} is the video itself. Choose another name.")
    start, times = tracks.searched[0][0], frame_times(video)
    edges, colours = edge_rows(tracks.names, skeleton), track_colours(tracks.track_names)

    def drawn(frame: int, pixels: Pixels) -> tuple[float, Pixels]:
        for track, pose in tracks.at(frame).items():
            _draw(pixels, track, pose, edges, tuple(bytes.fromhex(colours[track][1:])))
        return times[frame] - times[start], pixels

    frames = (drawn(*numbered) for numbered in read_frames(video, start, tracks.stop))
    for count in write_video(path, frames, probe(video).rate):
        yield count / (tracks.stop - start)


def _draw(
    pixels: Pixels, track: str, pose: Floats, edges: Sequence[tuple[int, int]], colour: tuple[int, ...]
) -> None:
    size = max(1.0, max(pixels.shape) / 800)
    shown = np.isfinite(pose[:, 0])
    fixed = np.round(np.nan_to_num(pose[:, :2]) * 2**_SHIFT).astype(np.int32)
    lines = [fixed[[a, b]] for a, b in edges if shown[a] and shown[b]]
    cv2.polylines(pixels, lines, False, colour, round(size), cv2.LINE_AA, _SHIFT)
    for centre in fixed[shown].tolist():
        for radius, ink in ((3.6, (0, 0, 0)), (2.7, colour)):
            cv2.circle(pixels, centre, round(radius * size * 2**_SHIFT), ink, -1, cv2.LINE_AA, _SHIFT)
    corner = round(float(np.nanmean(pose[:, 0]))), round(float(np.nanmin(pose[:, 1])) - 9 * size)
    for width, ink in ((3, (0, 0, 0)), (1, colour)):
        cv2.putText(
            pixels, track, corner, cv2.FONT_HERSHEY_SIMPLEX, size / 2, ink, round(width * size), cv2.LINE_AA
        )
