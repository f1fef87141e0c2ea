import json
from math import exp, log, sqrt

import numpy as np
import pytest
from scipy.linalg import expm

from homolog.errors import InputError
from homolog.structured import HINGE, LOSSES, DistanceLoss, FunctionLoss, TableLoss
from homolog.structured.losses import as_loss, loss_from_json

POINTS = np.random.default_rng(0).uniform(0, 300, (9, 2))
LINE = np.array([[0.0, 0.0], [10.0, 0.0], [40.0, 0.0]])
PAWS = TableLoss({("left", "right"): 0.25})


def test_the_keys_are_those_that_scripts_depend_on():
    assert " ".join(LOSSES) == (
        "hamming squared absolute huber cauchy geman-mcclure fair l2-l1 gaussian diffusion "
        "hellinger squared-hellinger chi-square"
    )


@pytest.mark.parametrize(
    ("key", "scale", "expected"),
    [
        ("hamming", None, 1),
        ("squared", None, 25),
        ("absolute", None, 5),
        ("huber", 2, 2 * (5 - 1)),
        ("huber", 6, 12.5),
        ("cauchy", 2, 4 * log(1 + 25 / 4)),
        ("geman-mcclure", 1, 25 / 26),
        ("geman-mcclure", 2, 25 / 29),
        ("fair", 2, 10 - 4 * log(3.5)),
        ("l2-l1", 1, sqrt(26) - 1),
        ("gaussian", 4, 1 - exp(-25 / 32)),
    ],
)
def test_a_miss_of_five_costs_what_the_formula_says(key, scale, expected):
    loss = LOSSES[key].with_parameter(scale) if scale else LOSSES[key]
    assert loss([1, 1], [4, 5]) == pytest.approx(expected)
    assert loss(-2, 3) == pytest.approx(expected)
    assert loss([1, 1], [1, 1]) == 0


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("hellinger", 0.4 + 0.8),
        ("squared-hellinger", (0.4**2 + 0.8**2) / sqrt(2)),
        ("chi-square", 0.64**2 / 1.36 + 0.64),
    ],
)
def test_histogram_losses_follow_their_formulas(key, expected):
    assert LOSSES[key]([0.36, 0.64, 0], [1, 0, 0]) == pytest.approx(expected)


def test_a_keypoint_is_a_blurred_histogram_over_the_keypoints():
    apart = np.abs(LINE[:, :1] - LINE[:, 0]) / 40
    blurred = np.exp(-(apart**2) / (2 * 0.3**2))
    roots = np.sqrt(blurred / blurred.sum(axis=1, keepdims=True))
    expected = np.abs(roots[:, None] - roots).sum(axis=2)
    assert LOSSES["hellinger"].with_parameter(0.3).table(LINE) == pytest.approx(expected / expected.max())


def test_diffusion_is_one_minus_the_heat_kernel_of_the_neighbour_graph():
    angles = np.arange(12) * np.pi / 6
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    edges = sum(np.roll(np.eye(12), step, axis=1) for step in (-2, -1, 1, 2))
    heat = expm(-0.7 * (4 * np.eye(12) - edges))
    assert LOSSES["diffusion"].with_parameter(0.7).pairwise(ring, ring) == pytest.approx(
        1 - heat / heat[0, 0]
    )


def test_hinge():
    assert [HINGE(y, 1) for y in (-1, 0.25, 3)] == [2, 0.75, 0]


@pytest.mark.parametrize("key", LOSSES)
def test_a_table_ignores_order_position_turn_and_size(key):
    table = LOSSES[key].table(POINTS)
    assert table.max() == 1 and np.all(table + np.eye(9) > 0) and not table.diagonal().any()
    order = np.random.default_rng(1).permutation(9)
    moved = POINTS[order] @ np.array([[3, 4], [-4, 3]]) + 1000
    assert LOSSES[key].table(moved) == pytest.approx(table[np.ix_(order, order)], abs=1e-7)


@pytest.mark.parametrize("points", [POINTS[:0], POINTS[:1], POINTS[:2], np.ones((4, 2)), LINE])
@pytest.mark.parametrize("key", LOSSES)
def test_degenerate_points_give_a_valid_table_at_any_parameter(key, points):
    loss = LOSSES[key]
    for each in [loss, *(loss.with_parameter(value) for value in (1e-6, 1e6) if loss.parameter)]:
        table = each.table(points)
        assert table.shape == (len(points), len(points)) and np.all((table >= 0) & (table <= 1))


@pytest.mark.parametrize("key", LOSSES)
def test_a_profile_rises_from_nothing_to_one(key):
    distance, price = LOSSES[key].profile()
    assert (distance[0], price[0], distance[-1], price[-1]) == pytest.approx((0, 0, 1, 1))
    assert np.all(np.diff(price) > -1e-9)


def test_a_table_loss_prices_by_name_and_direction():
    assert PAWS.table(LINE, ["right", "nose", "left"]).tolist() == [[0, 1, 1], [1, 0, 1], [0.25, 1, 0]]
    assert (PAWS("right", "left"), PAWS("left", "right"), PAWS("nose", "nose")) == (0.25, 1, 0)


def test_sums_products_and_maps():
    absolute, squared = LOSSES["absolute"], LOSSES["squared"]
    assert (absolute + 2 * squared)(1, 4) == 3 + 18
    assert (absolute * squared)(1, 4) == 27
    assert squared.after(np.log2)(2, 16) == pytest.approx(9)
    assert (3 * absolute + LOSSES["hamming"]).table(LINE)[0] == pytest.approx([0, 1.75 / 4, 1])
    assert (PAWS * absolute).table(LINE, ["left", "right", "nose"])[0] == pytest.approx([0, 1 / 16, 1])


def test_a_users_loss_is_asked_in_the_order_chosen_then_right():
    too_far_right = FunctionLoss(lambda chosen, right: max(chosen[0] - right[0], 0))
    assert too_far_right.table(LINE)[0].tolist() == [0, 0.25, 1]
    assert too_far_right.table(LINE)[2].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "loss", [*LOSSES.values(), HINGE, LOSSES["fair"].with_parameter(0.3), PAWS, (PAWS + 2 * HINGE) * PAWS]
)
def test_a_loss_survives_json(loss):
    assert loss_from_json(json.loads(json.dumps(loss.to_json()))) == loss


def test_a_users_loss_is_remembered_by_title_and_says_why_it_cannot_train():
    remembered = loss_from_json(DistanceLoss(np.sqrt, title="Root").to_json())
    assert remembered.title == "Root"
    with pytest.raises(InputError, match="Pass it again"):
        remembered.table(LINE)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: as_loss("cauchi"), "Choose one of: hamming"),
        (lambda: LOSSES["cauchy"].with_parameter(0), "scale must be"),
        (lambda: LOSSES["cauchy"].with_parameter(np.nan), "scale must be"),
        (lambda: LOSSES["squared"].with_parameter(1), "no parameter"),
        (lambda: -1 * HINGE, "positive"),
        (lambda: TableLoss({("a", "b"): 2}), "between 0 and 1"),
        (lambda: DistanceLoss(lambda r: -r).table(LINE), "not negative"),
        (lambda: DistanceLoss(np.sum).table(LINE), "one price for each"),
        (lambda: LOSSES["hellinger"]([-1, 2], [0, 1]), "no negative bin"),
        (lambda: loss_from_json({"key": "table", "prices": [[1]]}), "damaged"),
        (lambda: loss_from_json(None), "damaged"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
