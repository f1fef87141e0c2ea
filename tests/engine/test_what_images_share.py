"""Repeating patterns, grey and deep copies, and channels."""

import cv2
import numpy as np
import pytest

from homolog import register
from homolog.errors import InputError
from homolog.model import untrained_model
from homolog.tasks.registration.alignment import USUAL_BY_CHANCE
from homolog.tasks.registration.channel_choice import Layers, channel_pairs
from homolog.tasks.registration.confidence import trust
from homolog.tasks.registration.registration import UNLIKE
from series_support import misses, search_upright_only, section

POINTS = np.array([[150.0, 150.0], [200, 170]])


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    search_upright_only(monkeypatch)


def spotted(variation):
    """Two views of an array of spots. A's points less B's are (75, 45)."""
    rng, plate = np.random.default_rng(1), np.full((340, 340), 30.0)
    for x, y in np.ndindex(12, 12):
        cv2.circle(plate, (30 * x + 9, 30 * y + 9), 8, 220 - variation * rng.random(), -1)
    views = plate[:250, :250], plate[45:295, 75:325]
    return [(each + rng.normal(0, 4, each.shape)).astype(np.uint8) for each in views]


def test_the_true_repeat_is_found():
    found = register(*spotted(120))
    assert found.aligned and abs(POINTS - found.apply(POINTS) - [75, 45]).max() < 0.3


def test_repeats_that_are_all_alike_are_refused_until_links_settle_them():
    a, b = spotted(0)
    found = register(a, b)
    assert not found.aligned and "repeats" in found.reason and not len(found.points_a)
    assert untrained_model().transfer(a, POINTS, b).confidence.max() < 0.5
    guided = register(a, b, (POINTS, POINTS - [75, 45]))
    assert guided.aligned and abs(guided.points_a - guided.points_b - [75, 45]).max() < 1


def test_unrelated_fields_of_nuclei_are_not_aligned_though_many_patches_agree():
    fields = np.zeros((2, 300, 300), np.uint8)
    for field, centres in zip(fields, np.random.default_rng(0).integers(0, 300, (2, 190, 2)), strict=True):
        for centre in centres.tolist():
            cv2.circle(field, centre, 5, 200, -1, cv2.LINE_AA)
    found = register(*fields)
    assert not found.aligned and found.reason == UNLIKE
    assert trust(found._alignment) < 0.1 < trust(found._alignment._replace(by_chance=USUAL_BY_CHANCE))


def test_a_grey_or_deep_copy_aligns_as_the_original_does():
    a, b = ((240 - section(n, (0, n + 1))[..., None] * [20, 60, 35]).astype(np.uint8) for n in (0, 1))
    grey, found = cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), register(a, b)
    assert found.aligned
    np.testing.assert_array_equal(register(grey, b).pair_cues, found.pair_cues)
    np.testing.assert_allclose(
        register(grey.astype(np.uint16) * 16, b).apply(POINTS), found.apply(POINTS), atol=0.2
    )


def test_the_shared_channel_is_found_wherever_it_lies_or_else_is_given():
    a = np.dstack([4000 * section(0, (seed,)) for seed in (5, 6, 7, 8)] + [200 * section(0, (0,))])
    b = np.dstack([4000 * section(1, (9,)), 200 * section(1, (0,)), 4000 * section(1, (10,))]).astype(
        np.uint16
    )
    b = np.dstack([b, b[..., :1], b[..., 2:]])
    found = register(a, b)
    assert (
        found.channels == ("Channel 4", "Channel 1") and misses(0, POINTS, 1, found.apply(POINTS)).max() < 0.3
    )
    assert not register(a, b, channel=1).aligned
    with pytest.raises(InputError, match="no channel “5”"):
        register(a, b, channel=5)


def test_stains_in_the_colours_of_a_picture_are_channels_too():
    a, b = (
        np.dstack([255 * section(n, (5 + n,)), 255 * section(n, (7 + n,)), 60 * section(n, (0,))]).astype(
            np.uint8
        )
        for n in (0, 1)
    )
    assert register(a, b).channels == register(a, b, channel="blue").channels == ("Blue", "Blue")


def test_a_wall_of_like_bricks_is_not_aligned_to_the_repeat_that_overlaps_most():
    y, x = np.mgrid[240:840, 320:1120]
    wall = np.where((y % 48 < 44) & ((x + y // 48 * 48) % 96 < 92), 170.0, 30.0)
    wall, rng = cv2.GaussianBlur(wall, (0, 0), 1), np.random.default_rng(0)
    views = wall[:480, :640], wall[114:594, 152:792]
    assert not register(*((each + rng.normal(0, 3, each.shape)).astype(np.uint8) for each in views)).aligned


def test_the_shared_channel_of_a_turned_round_is_tried_first():
    a = np.dstack([4000 * section(0, (seed,)) for seed in (5, 6, 7, 0, 8)])
    b = np.dstack([4000 * section(0, (seed,)) for seed in (9, 0, 10, 11, 12)])
    assert next(channel_pairs(Layers(a), Layers(np.rot90(b)))) == (3, 1)
