"""Who is who in a video. The animals are discs, and the placer always finds the nearest one."""

import cv2
import numpy as np
import pytest

from homolog.geometry.positions import as_points
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.tasks.placing import Detection, Placement, Pose
from homolog.tasks.tracking import track

LENGTH = 40
RED, BLUE, DARK, PALE = (220, 30, 30), (30, 30, 220), (60, 60, 60), (105, 105, 105)


class NearestDisc:
    names, least_fit = ("head", "tail"), 0.1

    def __init__(self):
        self.centres = []

    def candidates(self, image, box):
        yield
        return [(1.0, Pose(centre, LENGTH + 0j)) for centre in self.centres]

    def place_from(self, image, pose, **hints):
        near = [centre for centre in self.centres if abs(centre - pose.centre) < LENGTH / 2]
        pose = Pose(min(near, key=lambda centre: abs(centre - pose.centre), default=pose.centre), LENGTH + 0j)
        points = as_points(pose.to_image(np.array([0.5, -0.5])))
        return Detection(Placement(self.names, points, np.ones(2), np.ones(2), pose), pose, float(bool(near)))


def picture(discs):
    pixels = np.full((160, 320, 3), 200, np.uint8)
    for centre, colour in discs:
        cv2.circle(pixels, (round(centre.real), round(centre.imag)), 18, colour, -1)
    return pixels


@pytest.fixture
def tracked(tmp_path):
    def last_frame(frames):
        """Each track's centre at the end of these frames, which are lists of (centre, colour)."""
        finish(
            write_video(tmp_path / "a.mp4", ((n / 25, picture(each)) for n, each in enumerate(frames)), 25)
        )
        placer = NearestDisc()
        tracker = track(placer, tmp_path / "a.mp4")
        for discs in frames:
            placer.centres = [centre for centre, _ in discs]
            _, found = next(tracker)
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
    both = [(100 + 80j, DARK), (116 + 80j, DARK)]
    assert tracked([both] * 2 + [both[1:]] * 3) == {"2": 116 + 80j}
