import numpy as np
import pytest

from homolog.errors import InputError
from homolog.structured import LOSSES, Assignments, Finite, Interval, Plane, StructuredRidge, TableLoss

X = np.linspace(-1, 1, 40)[:, None]
LINE = X[:, 0]
CAUCHY = LOSSES["cauchy"].with_parameter(1.0)


def wild_wave(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (60, 1))
    y = np.sin(12 * x[:, 0]) + rng.normal(0, 0.3, 60)
    y[:6] += rng.uniform(-5, 5, 6)
    return x, y


def test_an_open_range_does_better_on_wild_outputs_than_their_whole_range():
    gains = []
    for x, y in map(wild_wave, range(8)):
        decoders = Interval(CAUCHY, y.min(), y.max()), Interval(CAUCHY)
        whole, chosen = (StructuredRidge(each).fit(x, y).score(X, np.sin(12 * LINE)) for each in decoders)
        gains.append(chosen - whole)
    assert np.mean(gains) > 0


def test_clean_outputs_keep_their_extremes():
    predicted = StructuredRidge(Interval()).fit(X, LINE**3).predict(X)
    assert predicted == pytest.approx(LINE**3, abs=0.01)


def test_an_end_that_is_given_stays():
    x, y = wild_wave(0)
    assert StructuredRidge(Interval(CAUCHY, low=-9)).fit(x, y).decoder_.low == -9
    assert StructuredRidge(Interval(CAUCHY, high=-0.9)).fit(x, y).decoder_.high == pytest.approx(-0.9)


def test_constant_outputs_are_predicted():
    assert StructuredRidge(Interval()).fit(X, np.full(40, 3)).predict(X[:2]).tolist() == [3, 3]


def test_candidates_may_be_a_set():
    model = StructuredRidge(Finite(candidates={"up", "down"})).fit(X, np.where(LINE > 0, "up", "down"))
    assert (model.predict([[-0.5], [0.5]]).tolist(), model.n_features_in_) == (["down", "up"], 1)


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"bandwidth": None}, LINE, "bandwidth"),
        ({"bandwidth": []}, LINE, "bandwidth"),
        ({"regularisation": ["auto"]}, LINE, "regularisation"),
        ({"max_centres": 10.0}, LINE, "max_centres"),
        ({"seed": -1}, LINE, "seed"),
        ({"decoder": Interval("cauchy", 0, np.inf)}, LINE, "finite number"),
        ({"decoder": Plane("absolute", (0, 0, 0))}, np.c_[X, X], "finite point"),
        ({"decoder": Interval("hamming")}, LINE, "Use Finite"),
        ({"decoder": Finite("hinge")}, (LINE > 0) * 1, "not 0 and 1"),
        ({"decoder": Assignments()}, np.zeros((40, 2), int), "repeats"),
    ],
)
def test_mistakes_get_a_message(options, y, message):
    with pytest.raises(InputError, match=message):
        StructuredRidge(**options).fit(X, y)


def test_outputs_of_another_shape_are_not_scored():
    with pytest.raises(InputError, match="shape"):
        StructuredRidge().fit(X, np.c_[X, X]).score(X, LINE)


def test_a_table_of_prices_needs_names():
    with pytest.raises(InputError, match="right, chosen"):
        TableLoss([[0, 1], [1, 0]])
