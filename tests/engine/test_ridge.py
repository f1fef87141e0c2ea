import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from homolog.errors import InputError, ModelError
from homolog.structured import LOSSES, Finite, Interval, StructuredRidge, finish
from homolog.structured.kernels import Kernel
from homolog.structured.ridge import RidgeModel, fit_ridge, path

RNG = np.random.default_rng(0)
X, QUERIES = RNG.normal(size=(60, 3)), RNG.normal(size=(7, 3))
Y = np.sin(X[:, :2]) + 0.1 * RNG.normal(size=(60, 2))
PEER_KERNELS = {
    "gaussian": {"kernel": "rbf", "gamma": 1 / 8},
    "laplacian": {"kernel": lambda a, b: np.exp(-np.linalg.norm(a - b) / 2)},
    "linear": {"kernel": lambda a, b: a @ b / 4},
}


@pytest.mark.parametrize("kernel", PEER_KERNELS)
def test_weighted_outputs_equal_scikit_learns_prediction(kernel):
    ours = StructuredRidge(kernel=kernel, bandwidth=2, regularisation=0.01).fit(X, Y)
    expected = KernelRidge(alpha=0.01 * len(X), **PEER_KERNELS[kernel]).fit(X, Y).predict(QUERIES)
    assert ours.alpha(QUERIES) @ Y == pytest.approx(expected, abs=1e-7)
    assert ours.predict(QUERIES) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("sizes", [[1] * 60, [5, 5, 7, 1, 42], [30, 30]])
@pytest.mark.parametrize(("centres", "kept"), [(60, 10**6), (12, 10**6), (12, 0)])
def test_held_out_predictions_equal_refitting_without_each_group(sizes, centres, kept, monkeypatch):
    monkeypatch.setattr(path, "KEPT_NUMBERS", kept)
    groups = np.random.default_rng(1).permutation(np.repeat(np.arange(len(sizes)), sizes))
    fit = finish(fit_ridge(X, Y, groups=groups, bandwidths=[1], regularisation=1e-3, max_centres=centres))
    cross, inner = (np.exp(-(cdist(rows, fit.model.centres) ** 2) / 2) for rows in (X, fit.model.centres))
    gram = cross @ np.linalg.solve(inner, cross.T)

    def refit(train):
        return gram[:, train] @ np.linalg.solve(
            gram[np.ix_(train, train)] + 0.06 * np.eye(train.sum()), Y[train]
        )

    for group in range(len(sizes)):
        assert fit.held_out[groups == group] == pytest.approx(
            refit(groups != group)[groups == group], abs=1e-6
        )
    assert fit.model.predict(X) == pytest.approx(refit(groups >= 0), abs=1e-6)
    assert fit.path.alpha(X, 1e-3) @ Y == pytest.approx(refit(groups >= 0), abs=1e-6)


def test_one_factorisation_serves_the_whole_path(monkeypatch):
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: calls.append(1) or eigh(matrix))
    trials = [trial for trial in fit_ridge(X, Y) if trial]
    assert len(trials) == 15 and len(calls) == 1


def test_leaving_out_whole_groups_is_not_fooled_by_copies():
    inputs, noise = np.repeat(X[:20], 3, axis=0), np.repeat(RNG.normal(size=20), 3)
    by_row = StructuredRidge().fit(inputs, noise)
    by_image = StructuredRidge().fit(inputs, noise, groups=np.repeat(list("abcdefghijklmnopqrst"), 3))
    assert min(trial.loss for trial in by_row.trials_) < 0.01 * noise.var()
    assert min(trial.loss for trial in by_image.trials_) > 0.5 * noise.var()


def test_the_choice_is_made_under_the_tasks_own_loss():
    labels = np.where(X[:, 0] > 0, "east", "west")
    fitted = StructuredRidge(Finite("hamming")).fit(X, labels)
    mistakes = [60 * trial.loss for trial in fitted.trials_]
    assert mistakes == pytest.approx(np.round(mistakes))
    best = fitted.trials_[np.argmin(mistakes)]
    assert (fitted.bandwidth_, fitted.regularisation_) == (best.bandwidth, best.regularisation)
    assert fitted.predict([[2, 0, 0], [-2, 0, 0]]).tolist() == ["east", "west"]


@pytest.mark.parametrize(("schedule", "expected"), [("n^-1/4", 1 / 2), ("n^-1/2", 1 / 4)])
def test_schedules(schedule, expected):
    assert StructuredRidge(regularisation=schedule).fit(X[:16], Y[:16]).regularisation_ == expected


@pytest.mark.parametrize("kernel", PEER_KERNELS)
@pytest.mark.parametrize("centres", [1000, 5])
@pytest.mark.parametrize(
    "inputs", [np.zeros((8, 2)), np.ones((8, 2)), np.repeat(X[:2, :2], 4, axis=0), X[:1, :2]]
)
def test_singular_kernels_and_duplicates_do_no_harm(inputs, centres, kernel):
    outputs = np.full(len(inputs), 3.0)
    fitted = StructuredRidge(kernel=kernel, max_centres=centres).fit(inputs, outputs)
    expected = 0 if kernel == "linear" and not inputs.any() else 3
    assert fitted.predict(inputs) == pytest.approx(expected, abs=0.01)


def test_nystrom_keeps_few_centres_and_its_accuracy():
    rng = np.random.default_rng(2)
    inputs = rng.uniform(-1, 1, (6000, 1)) + 1e6
    outputs = np.sin(3 * inputs[:, 0]) + rng.normal(0, 0.1, 6000)
    fitted = StructuredRidge(Interval("squared"), bandwidth=0.5, regularisation=1e-5, max_centres=30)
    fitted.fit(inputs, outputs)
    assert len(fitted.model_.centres) == 30
    assert fitted.predict(inputs[:10]) == pytest.approx(np.sin(3 * inputs[:10, 0]), abs=0.03)


def test_it_works_inside_scikit_learn_and_leaves_its_input_alone():
    inputs = X.copy()
    pipeline = make_pipeline(StandardScaler(), StructuredRidge(Interval(LOSSES["cauchy"]), bandwidth=2))
    search = GridSearchCV(pipeline, {"structuredridge__regularisation": [100, 1e-3]}, cv=2).fit(
        inputs, Y[:, 0]
    )
    assert search.best_params_ == {"structuredridge__regularisation": 1e-3}
    assert np.array_equal(inputs, X)
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(QUERIES), search.predict(QUERIES))


def test_a_model_is_plain_arrays_and_damage_is_noticed():
    model = finish(fit_ridge(X, Y, kernel="laplacian")).model
    assert np.array_equal(RidgeModel.from_state(model.state()).predict(QUERIES), model.predict(QUERIES))
    assert model.single_precision().predict(QUERIES) == pytest.approx(model.predict(QUERIES), abs=1e-3)
    for damage in ({"weights": Y[:3]}, {"kernel": np.array([9.0, 1, 1])}, {"centres": X * np.nan}):
        with pytest.raises(ModelError):
            RidgeModel.from_state(model.state() | damage)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: StructuredRidge().fit(X[:, 0], Y), r"X\[:, None\]"),
        (lambda: StructuredRidge().fit(X, Y[:5]), "one output for each"),
        (lambda: StructuredRidge().fit(X * np.nan, Y), "NaN"),
        (lambda: StructuredRidge().fit(X, Y * np.nan), "NaN"),
        (lambda: StructuredRidge().fit(X, ["a"] * 60), "Finite"),
        (lambda: StructuredRidge().fit(X, Y, groups=[1, 2]), "one label for each"),
        (lambda: StructuredRidge(regularisation=0).fit(X, Y), "positive"),
        (lambda: StructuredRidge("cauchy").fit(X, Y), "needs a decoder"),
        (lambda: StructuredRidge().fit(X, Y).predict(X[:, :2]), "2 columns"),
        (lambda: StructuredRidge().set_params(gamma=1), "no parameter gamma"),
        (lambda: Kernel("rbf"), "gaussian, laplacian, linear"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
