"""Who is who in a video. The animals are discs, and the placer always finds the nearest one."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from homolog.batch import pieces
from homolog.batch.seams import joined
from homolog.geometry.positions import as_points
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.tasks.placing import Detection, Placement, Pose
from homolog.tasks.tracking import track

LENGTH = 40
FLOOR = 0, 16, 320, 160  # without the frame's number, whose changes would look like motion
RED, BLUE, DARK, PALE = (220, 30, 30), (30, 30, 220), (60, 60, 60), (105, 105, 105)


@pytest.fixture(autouse=True)
def every_frame_is_looked_at(monkeypatch):
    monkeypatch.setattr("homolog.tasks.tracking.striding._stride", lambda *arguments: {})


class NearestDisc:
    """It reads the frame's number from the picture's corner."""

    names, least_fit, fullest, spotter = ("head", "tail"), 0.1, 0, None

    def __init__(self, frames):
        self.frames = frames

    def centres(self, image):
        bits = image.level(0)[4, 4:80:8, 0] > 128
        return [centre for centre, _ in self.frames[bits @ 2 ** np.arange(10)]]

    def body(self, pose):
        return pose

    def turned_round(self, pose):
        return pose._replace(turn=-pose.turn)

    def falseness(self, image, pose):
        return 0.0

    def candidates(self, image, box):
        yield
        return [(1.0, Pose(centre, LENGTH + 0j)) for centre in self.centres(image)]

    def place_from(self, image, pose, **hints):
        near = [centre for centre in self.centres(image) if abs(centre - pose.centre) < LENGTH / 2]
        pose = Pose(min(near, key=lambda centre: abs(centre - pose.centre), default=pose.centre), LENGTH + 0j)
        points = as_points(pose.to_image(np.array([0.5, -0.5])))
        return Detection(
            Placement(self.names, points, np.full(2, 0.9), np.ones(2), pose), pose, float(bool(near))
        )


def picture(number, discs):
    pixels = np.full((160, 320, 3), 200, np.uint8)
    pixels[:8, :80] = np.repeat(255 * (number >> np.arange(10) & 1), 8)[:, None]
    for centre, colour in discs:
        cv2.circle(pixels, (round(centre.real), round(centre.imag)), 18, colour, -1)
    return pixels


def filmed(path, frames):
    """The frames are lists of (centre, colour)."""
    finish(write_video(path, ((n / 25, picture(n, each)) for n, each in enumerate(frames)), 25))
    return str(path)


@pytest.fixture
def tracked(tmp_path):
    def last_frame(frames, animals=None):
        """Each track's centre at the end."""
        *_, (_, found) = track(NearestDisc(frames), filmed(tmp_path / "a.mp4", frames), animals=animals)
        return {name: complex(*each.points.mean(axis=0)) for name, each in found.items()}

    return last_frame


def test_a_stranger_does_not_take_the_name_of_one_that_left(tracked):
    frames = [[(80 + 40j, RED)]] * 2 + [[]] * 3 + [[(80 + 110j, BLUE)]] * 8
    assert tracked(frames) == {"2": 80 + 110j}


def test_two_that_come_back_are_known_by_their_colours(tracked):
    before, after = [(110 + 40j, DARK), (190 + 40j, PALE)], [(110 + 110j, PALE), (190 + 110j, DARK)]
    assert tracked([before] * 2 + [[]] * 10 + [after] * 8) == {"1": 190 + 110j, "2": 110 + 110j}


@pytest.mark.parametrize("order", [1, -1])
def test_two_alike_that_come_back_are_known_by_where_they_left(tracked, order):
    before, after = [(60 + 40j, DARK), (260 + 40j, DARK)], [(60 + 110j, DARK), (260 + 110j, DARK)][::order]
    assert tracked([before] * 2 + [[]] * 3 + [after] * 8) == {"1": 60 + 110j, "2": 260 + 110j}


def passing(step, first, second):
    """They are level at step 0, with the first a little above."""
    return [(160 + 14 * step + 75j, first), (160 - 14 * step + 85j, second)]


def test_two_alike_keep_their_ways_as_they_pass(tracked):
    frames = [passing(step, DARK, DARK) for step in np.arange(-5.5, 6)]
    assert tracked(frames) == {"1": 237 + 75j, "2": 83 + 85j}


def test_two_that_seemed_to_pass_are_told_apart_by_their_colours(tracked):
    frames = [passing(step, *((RED, BLUE) if step < 0 else (BLUE, RED))) for step in np.arange(-5.5, 6)]
    assert tracked(frames) == {"1": 83 + 85j, "2": 237 + 75j}


def test_the_track_of_one_that_vanishes_does_not_join_its_neighbour(tracked):
    both = [(100 + 80j, DARK), (100 + 96j, DARK)]
    assert tracked([both] * 2 + [both[1:]] * 3) == {"2": 100 + 96j}


def test_with_a_known_count_a_stranger_is_the_one_that_left(tracked):
    frames = [[(80 + 40j, RED)]] * 2 + [[]] * 3 + [[(80 + 110j, BLUE)]] * 8
    assert tracked(frames, animals=1) == {"1": 80 + 110j}


def test_one_that_comes_in_unnoticed_is_followed_back_to_its_first_frame(tmp_path):
    frames = [[(60 + 60j, RED), *[(250 + 100j + n, BLUE)] * (n >= 21)] for n in range(32)]
    found = dict(track(NearestDisc(frames), filmed(tmp_path / "a.mp4", frames)))
    assert [n for n in found if "2" in found[n]] == list(range(21, 32))


@pytest.mark.parametrize("animals", ["any", 3])
@pytest.mark.parametrize("length", [17, 30, 45])
def test_pieces_join_into_the_tracks_of_one_run(tmp_path, monkeypatch, animals, length):
    frames = [passing(step, RED, BLUE) for step in np.arange(-6, 6, 0.25)]
    frames += [[(240 + 75j, RED)]] * 40 + [[(240 + 75j, RED), (150 + 130j, (30, 220, 30))]] * 20
    frames += [[]] * 40 + [[(60 + 40j, (30, 220, 30)), (160 + 110j, RED), (260 + 110j, BLUE)]] * 20
    placer, video = NearestDisc(frames), filmed(tmp_path / "a.mp4", frames)
    whole = [
        (frame, name, int(each.points[0, 0]))
        for frame, found in track(placer, video, animals=animals, region=FLOOR)
        for name, each in found.items()
    ]
    assert [each[1:] for each in whole[-3:]] == [("1", 180), ("2", 280), ("3", 80)]
    monkeypatch.setattr(pieces, "PIECE_FRAMES", length)
    monkeypatch.setattr(pieces, "OVERLAP", 4)
    model, request = (
        SimpleNamespace(required_placer=lambda: placer),
        pieces.Request(animals=animals, region=FLOOR),
    )
    outcomes = [pieces.work_on(model, piece, request) for piece in pieces.pieces_of(video, len(frames))]
    objects = [
        each for outcome in joined(outcomes, None if animals == "any" else 3) for each in outcome.objects
    ]
    assert [(each.frame, each.instance, int(each.points[0][1])) for each in objects] == whole
