"""Small dark gliders, seen from any side, among dark stones."""

import cv2
import numpy as np
import pytest
from benchmarks.placers import fit_placer

from homolog.geometry.positions import as_points, as_positions
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.tasks.placing import Placer, spotter_fitting, update_placer
from homolog.tasks.placing.alignment import are_formless, extent
from homolog.tasks.tracking import place_all

NAMES = "head", "tail", "left wing", "right wing"
BODY = np.array([[0.5, 0, 0], [-0.5, 0, 0], [0, 0.55, 0.15], [0, -0.55, 0.15]])


def glider(rng):
    yaw, size = rng.uniform(0, 2 * np.pi), rng.uniform(20, 30)
    ground = (BODY[:, 0] + 1j * BODY[:, 1]) * np.exp(1j * yaw)
    return size * (ground.real - 1j * (0.3 * ground.imag + BODY[:, 2]))


def scene(seed, count=3):
    rng = np.random.default_rng(seed)
    pixels = np.full((600, 800, 3), (130, 170, 220), np.uint8)
    places = rng.permutation([complex(x, y) for x in range(80, 800, 130) for y in range(80, 600, 110)])
    for place in places[count : count + 8]:
        cv2.circle(pixels, (int(place.real), int(place.imag)), int(rng.integers(4, 12)), (40, 40, 40), -1)
    shapes = [place + glider(rng) for place in places[:count]]
    for shape in shapes:
        head, tail, left, right, middle = map(
            tuple, as_points(np.r_[shape, shape[:2].mean()]).round().astype(int).tolist()
        )
        for end, width in ((head, 3), (tail, 2), (left, 1), (right, 1)):
            cv2.line(pixels, middle, end, (30, 30, 30), width, cv2.LINE_AA)
        cv2.circle(pixels, head, 3, (200, 60, 30), -1)
    return pixels, shapes


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, instances = tmp_path_factory.mktemp("gliders"), []
    for seed in range(4):
        pixels, shapes = scene(seed, 8)
        write_image(folder / f"{seed}.png", pixels)
        for number, shape in enumerate(shapes):
            labels = {name: Keypoint(z.real, z.imag) for name, z in zip(NAMES, shape.tolist(), strict=True)}
            instances.append(Instance(InstanceKey(str(folder / f"{seed}.png"), str(number)), labels))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spotter_fitting, "VIEWS", 500)
        placer = finish(fit_placer(instances, NAMES))
    return Placer.from_state(placer.state(), features="sift", features_folder=None), instances


def errors(found, shapes):
    return [
        min(np.median(np.abs(as_positions(p.points) - shape)) for p in found) / extent(shape)
        for shape in shapes
    ]


def test_only_shapes_that_no_turn_brings_together_are_formless():
    rng = np.random.default_rng(0)
    assert are_formless(np.array([glider(rng) for _ in range(30)]))
    assert not are_formless(glider(rng) * np.exp(1j * rng.uniform(0, 7, (30, 1))) + rng.normal(0, 1, (30, 4)))


def test_each_is_found_once_and_no_stone_is(trained):
    offs = []
    for seed in (10, 11, 12):
        pixels, shapes = scene(seed)
        found = place_all(trained[0], pixels)
        assert len(found) == 3
        offs += errors(found, shapes)
    assert np.median(offs) < 0.15
    assert place_all(trained[0], scene(13, 0)[0]) == []


def test_a_held_point_says_which_is_meant_and_an_update_keeps_the_spotter(trained):
    placer, (pixels, shapes) = finish(update_placer(*trained)), scene(10)
    for shape in shapes:
        placed = placer.place(pixels, fixed={"head": (shape[0].real, shape[0].imag)})
        assert errors([placed], [shape])[0] < 0.3
