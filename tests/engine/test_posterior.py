import numpy as np
import pytest
from scipy.special import softmax

from homolog.structured.losses import LOSSES
from homolog.tasks.placing.decoding import DISTANCES, loss_prices
from homolog.tasks.placing.posterior import Posterior, least_expected_loss, likeliest, with_tail
from homolog.tasks.placing.recipe import RECIPE

TEMPER = RECIPE.refining.temper
STEPS = np.arange(-6, 7)
WINDOW = (STEPS + 1j * STEPS[:, None]).ravel()
CELLS = 0.02 * (np.arange(-30, 31) + 1j * np.arange(-30, 31)[:, None]).ravel()
TWO_MODES = Posterior(np.array([[0, 0.5 + 0j]]), np.array([[0.6, 0.4]]), 0.02)


def expected_loss(at, cells, alpha, prices):
    return np.interp(np.hypot(np.abs(at[..., None] - cells), 0.01), DISTANCES, prices) @ alpha


@pytest.mark.parametrize("key", LOSSES)
def test_decoding_finds_the_least_expected_loss(key):
    rng, prices = np.random.default_rng(0), loss_prices(LOSSES[key])
    cells = np.r_[np.zeros(12), np.full(8, 0.3)] + 0.02 * rng.normal(size=(20, 2)) @ [1, 1j]
    alpha = np.sort(rng.dirichlet(np.full(20, 9)))[::-1]
    everywhere = np.linspace(-0.1, 0.4, 251) + 1j * np.linspace(-0.1, 0.1, 101)[:, None]
    least = expected_loss(everywhere, cells, alpha, prices).min()

    found = least_expected_loss(cells[None], alpha[None], prices, 0.02)
    again = Posterior(cells[None], alpha[None], 0.02).least_loss_near(found + 0.015, prices, 1, 3)
    assert expected_loss(found, cells, alpha, prices) <= least + 1e-3
    assert expected_loss(again, cells, alpha, prices) <= least + 1e-2


def test_the_squared_loss_takes_the_mean_of_two_modes_and_the_gaussian_the_greater():
    found = {k: least_expected_loss(*TWO_MODES[:2], loss_prices(LOSSES[k]), 0.02)[0] for k in LOSSES}
    assert (found["squared"], found["gaussian"]) == pytest.approx((0.2, 0), abs=0.003)


def test_many_unlikely_cells_pull_the_mean_as_they_do_in_the_whole_posterior():
    logs = np.log(200 * np.exp(-(np.abs(CELLS - 0.3) ** 2) / 0.002) + 1)[None].astype(np.float32)
    mean, (support, alpha) = softmax(logs[0]) @ CELLS, likeliest(logs, 256)
    everywhere, shares = with_tail(logs, support, 64)
    assert abs(alpha[0] @ CELLS[support[0]] - mean) > 0.1
    assert abs(shares[0] @ CELLS[everywhere[0]] - mean) < 0.02


def test_finer_evidence_multiplies_two_gaussians():
    coarse = Posterior(CELLS[None], softmax(-(np.abs(CELLS) ** 2) / (2 * 0.015**2))[None], 0.02)
    seen, width = 0.012 - 0.008j, 0.01
    evidence = -(np.abs(0.008 * WINDOW - seen) ** 2) / (2 * width**2)
    fine = coarse.zoomed(np.zeros(1), STEPS, 0.008, evidence[None], TEMPER)

    before = TEMPER / (0.015**2 + 0.01**2)  # a coarse cell is blurred by half its side
    assert fine.centre_near(np.zeros(1), 0.1) == pytest.approx(seen / (1 + before * width**2), abs=5e-4)


def test_a_mode_outside_the_window_keeps_its_share():
    fine = TWO_MODES.zoomed(np.zeros(1), STEPS, 0.008, 50.0 * (WINDOW == 2)[None], TEMPER)
    found = {k: fine.least_loss_near(np.zeros(1), loss_prices(LOSSES[k]), 1, 3)[0] for k in LOSSES}
    assert (found["squared"], found["gaussian"]) == pytest.approx((0.6 * 0.016 + 0.2, 0.016), abs=0.006)
