import cmath

import numpy as np
import pytest

from homolog.features.dense import GradientField, Grid, render
from homolog.images.pyramid import Pyramid
from homolog.sample import draw_leaf


def blob(width, height, centre, radius):
    positions = np.arange(width) + 1j * np.arange(height)[:, None]
    grey = 255 * np.exp(-(np.abs(positions - centre) ** 2) / (2 * radius**2))
    return np.repeat(grey.round().astype(np.uint8)[..., None], 3, axis=2)


@pytest.mark.parametrize("step", [1, 0.4j, cmath.rect(1.5, 2), cmath.rect(2.9, -1), 4, cmath.rect(5.5, 0.3)])
def test_a_spot_stays_in_place_at_every_angle_and_size(step):
    centre = 141.3 + 97.6j
    side = round(130 / abs(step))
    grid = Grid.around(centre + 3 - 2j, step, side, side + 3)
    weights = render(Pyramid(blob(301, 203, centre, 12)), grid)[..., 0].ravel().astype(float)
    assert abs(weights @ grid.centres() / weights.sum() - centre) < 0.1


def test_an_image_wider_than_opencv_can_warp_is_rendered():
    pixels = np.zeros((20, 40_000, 3), np.uint8)
    pixels[7, 39_000] = 255
    seen = render(Pyramid(pixels), Grid(38_990 + 0j, 1, 20, 20))
    assert np.argwhere(seen[..., 0]).tolist() == [[7, 10]]


def test_descriptors_turn_with_the_grid():
    pixels, _ = draw_leaf(3, 256)
    cells = np.arange(20 * 24)

    def describe(image, step):
        grid = Grid.around(127.5 + 127.5j, step, 20, 24)
        return GradientField(render(Pyramid(image), grid.subdivided(6)), grid, (1, 3)).describe(cells)

    upright, clockwise = describe(pixels, 6), np.ascontiguousarray(np.rot90(pixels, -1))
    assert upright.shape == (len(cells), GradientField.length((1, 3)))
    np.testing.assert_allclose(describe(clockwise, 6j), upright, atol=1e-4)
    assert np.abs(describe(clockwise, 6) - upright).max() > 0.1


@pytest.mark.parametrize("slant", [1j, -1j])
def test_a_quarter_turn_only_permutes_the_descriptors(slant):
    image, grid = Pyramid(draw_leaf(3, 256)[0]), Grid.around(127.5 + 127.5j, 4, 9, 14, slant)
    upright, turned = (
        GradientField(render(image, each.subdivided(4)), each, (1, 3)).describe(np.arange(9 * 14))
        for each in (grid, grid.quarter_turned())
    )
    permuted = np.rot90(upright.reshape(9, 14, -1))[..., GradientField.quarter_turn((1, 3))]
    np.testing.assert_allclose(permuted.reshape(turned.shape), turned, atol=1e-4)
