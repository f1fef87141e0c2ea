from dataclasses import replace

import numpy as np
import pytest

import homolog
from homolog.compare import compare_steps, held_out_split, jackknife
from homolog.errors import TrainingError
from homolog.project import Pair, Project
from homolog.project.splitting import leaked_images
from homolog.settings import Settings
from homolog.training.evaluation import evaluate_steps, f1


def first_leaves(leaves, count):
    labelled = [each for each in leaves.instances.values() if each.labels][:count]
    return Project({each.key: each for each in labelled}, names=leaves.names)


def test_the_ranking_holds_what_separate_runs_score_on_unseen_images(leaves):
    project, choices = first_leaves(leaves, 6), [Settings("krr", "hamming"), Settings("ssvm", "cauchy")]
    states = list(compare_steps(project, choices))
    assert np.all(np.diff([state.fraction for state in states]) >= 0) and states[-1].fraction == 1
    ranking = states[-1].ranking
    assert {entry.settings for entry in ranking} == set(choices)
    assert ranking[0].accuracy.value >= ranking[1].accuracy.value

    split, _ = held_out_split(project, {}, seed=0)
    tested = [pair for pair in split.pairs if pair.split == "test"]
    assert tested and not leaked_images(split)
    results = list(evaluate_steps(homolog.train(split, "krr", "hamming", place=False), split, tested))
    (entry,) = [entry for entry in ranking if entry.settings.method == "krr"]
    assert entry.accuracy.value == f1([result.counts for result in results])
    assert entry.error.value == pytest.approx(
        np.nanmean(np.concatenate([result.error for result in results]))
    )


def test_the_projects_own_split_is_kept_unless_it_leaks(leaves):
    kept, source = held_out_split(leaves, {}, seed=0)
    assert source == "marked for testing" and set(kept.pairs) <= set(leaves.pairs)
    train, test = (next(pair for pair in kept.pairs if pair.split == split) for split in ("train", "test"))
    leaking = replace(leaves, pairs=(*leaves.pairs, Pair(train.a, test.a)))
    assert not leaked_images(held_out_split(leaking, {}, seed=0)[0])


def test_too_few_images_are_explained(leaves):
    with pytest.raises(TrainingError, match="Label more images"):
        list(compare_steps(first_leaves(leaves, 3), [Settings()]))


def test_the_spread_of_separate_pairs_is_the_usual_standard_error():
    values = np.array([3.0, 9.0, 4.0, 7.0])
    images = [{f"a{value}", f"b{value}"} for value in values]
    assert jackknife(images, lambda cases: values[cases].mean()).spread == pytest.approx(
        np.std(values, ddof=1) / 2
    )
    assert np.isnan(jackknife(images[:1], lambda cases: values[cases].mean()).spread)
