"""Folds, calibration and progress, which every task shares."""

import numpy as np
import pytest
from scipy.special import expit, logit

from homolog.learning.calibration import chance, fit_logistic
from homolog.learning.folds import make_folds
from homolog.learning.progress import between, finish


def test_neighbouring_frames_share_a_fold_in_whatever_order_they_come():
    frames = np.random.default_rng(0).permutation(np.repeat(np.arange(20), 2))
    assert make_folds([f"frame{number}.png" for number in frames]).tolist() == (frames // 4).tolist()


def test_separate_pairs_stay_whole():
    pairs = [(f"left{number}", f"right{number}") for number in range(7)]
    folds = make_folds([image for pair in pairs for image in pair], pairs).reshape(-1, 2)
    assert (folds[:, 0] == folds[:, 1]).all()
    assert set(folds[:, 0]) == set(range(5))


@pytest.mark.parametrize("count", range(7))
def test_no_fold_is_empty(count):
    assert set(make_folds([str(number) for number in range(count)])) == set(range(min(count, 5)))


@pytest.mark.parametrize("lapse", [[], [logit(0.1)]])
def test_calibration_recovers_planted_weights(lapse):
    rng = np.random.default_rng(0)
    cues = np.column_stack([np.ones(20_000), 3 * rng.standard_normal(20_000)])
    right = rng.random(20_000) < expit(0.5 + 2 * cues[:, 1]) * (0.9 if lapse else 1)
    weights = fit_logistic(cues, right, np.zeros(2 + len(lapse)), 0.01)
    assert weights == pytest.approx([0.5, 2, *lapse], abs=0.15)
    assert chance(cues, weights).mean() == pytest.approx(right.mean(), abs=0.005)


def test_calibration_without_evidence_keeps_the_prior():
    assert fit_logistic(np.zeros((0, 2)), np.zeros(0, bool), np.array([1.0, 2.0]), 5.0).tolist() == [1, 2]


def test_a_few_right_answers_do_not_make_the_calibration_certain():
    (weight,) = fit_logistic(np.ones((4, 1)), np.ones(4, bool), np.array([-1.0]), 2.0)
    assert 4 * expit(-weight) == pytest.approx(2 * (weight + 1), abs=1e-4)  # evidence and prior balance


def test_a_part_of_a_job_only_rises_and_stays_within_its_share():
    def steps():
        yield from (None, 0.5, 0.2, None, 7.0)
        return "result"

    fractions = list(between(0.2, 0.4, steps()))
    assert fractions == sorted(fractions)
    assert fractions[0] > 0.2
    assert (fractions[1], fractions[-1]) == pytest.approx((0.3, 0.4))
    assert finish(between(0, 1, steps())) == "result"
