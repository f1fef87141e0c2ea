"""Curves' expected errors and confidence, and their figures."""

import json
from dataclasses import replace

import numpy as np
import pytest

import homolog
from homolog.cli import main
from homolog.geometry.curves import curve_gaps
from homolog.learning.progress import finish
from homolog.project import Curve, CurveDefinition, Instance, InstanceKey, Project, curves, suggestions
from homolog.sample.leaves import leaf_curves
from homolog.settings import Settings
from homolog.tasks.curves import learn_curves
from homolog.tasks.curves.doubt import CurveDoubt, HeldOutCurve
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.review.subjects import Subject, ordered
from homolog.tasks.suggesting.tracing import trace_all_steps
from homolog.training import train_steps
from sharing_support import made_once


def test_gaps_show_the_part_that_a_short_curve_leaves_out():
    short = np.c_[np.linspace(0, 4, 5), np.zeros(5)]
    gaps = curve_gaps(short, np.array([[0, 3], [8, 3.0]]))
    np.testing.assert_allclose(gaps, [[3] * 5, [3, 3, 3, 13**0.5, 5]])


def test_the_doubt_finds_a_planted_law_and_where_along_the_curve_it_errs():
    rng, points, recipe = np.random.default_rng(0), np.arange(20), CurveRecipe()

    def outcome():
        spread = rng.uniform(0.5, 2.5)
        cues = np.tile([1, 0.1, spread, 1, 1, 2, 1], (20, 1))
        misses = 0.002 * np.exp(spread) * np.where(points < 10, 1, 3) * rng.gamma(4, 1 / 4)
        return HeldOutCurve(points, False, cues, misses, misses.max())

    doubt, new = (
        CurveDoubt.fitted([outcome() for _ in range(300)], 20, recipe),
        [outcome() for _ in range(999)],
    )
    expected = np.array([doubt.errors(each.cues, points) for each in new])
    misses = np.array([each.misses for each in new])
    np.testing.assert_allclose(expected.mean(axis=0)[[2, 17]], misses.mean(axis=0)[[2, 17]], atol=0.003)
    confidence = np.array([doubt.confidence(each, recipe.tolerance) for each in expected])
    right = misses.max(axis=1) <= recipe.tolerance
    for part in (confidence < 0.8, confidence >= 0.8):
        assert confidence[part].mean() == pytest.approx(right[part].mean(), abs=0.06)


@pytest.fixture(scope="module")
def drawn(leaves):
    whole = [(seed, each) for seed, each in enumerate(leaves.instances.values()) if "apex" in each.labels][:5]
    ribbed = [
        replace(each, curves={"midrib": curves.curve_of(leaf_curves(n)["midrib"])}) for n, each in whole
    ]
    return Project(
        {each.key: each for each in ribbed}, names=leaves.names, curves={"midrib": CurveDefinition()}
    )


def only(project, count, start=0):
    return replace(project, instances=dict(list(project.instances.items())[start:count]))


@pytest.fixture(scope="module")
def model(tmp_path_factory, drawn):
    def train(_):
        return list(train_steps(only(drawn, 4), Settings(), learning_curve=False, match=False))[-1].model

    return made_once(tmp_path_factory.getbasetemp(), "curve-model", train)


def test_accepted_curves_are_no_evidence(drawn, model):
    def accepted(each):
        return replace(each, curves={name: replace(c, origin="accepted") for name, c in each.curves.items()})

    first, second, third = list(drawn.instances.values())[:3]
    steps = learn_curves([first, accepted(second), third], drawn.curves, Settings(), model.placer)
    trials = finish(steps).trials
    assert [trial.instance for trial in trials] == [first, third]
    assert [len(trial.tracer.prior.aligned) for trial in trials] == [2, 2]


def test_evaluate_agrees_with_the_card_and_measures_new_curves_itself(drawn, model, tmp_path, capsys):
    def evaluate(project, *flags):
        homolog.write_labels(project, path := tmp_path / f"{len(project.instances)}.homolog")
        assert main(["evaluate", str(tmp_path / "model.npz"), str(path), *flags]) == 0
        return capsys.readouterr().out

    model.save(tmp_path / "model.npz")
    assert "Measured on 4 that a person drew" in model.report["tracing"]
    assert model.report["tracing"] in evaluate(only(drawn, 4))
    (new,), figures = only(drawn, 5, 4).instances.values(), json.loads(evaluate(only(drawn, 5, 4), "--json"))
    placed = model.place(new.image)
    gaps = curve_gaps(placed.curves["midrib"], curves.drawn_curves(drawn, new)["midrib"])
    assert figures["curves"]["by_curve"]["midrib"]["mean_px"] == pytest.approx(gaps.mean())
    assert figures["curves"]["expected_px"] == pytest.approx(placed.curve_error["midrib"].mean())


def test_suggested_curves_carry_their_doubt_into_the_window_and_into_files(drawn, model, tmp_path):
    key = list(drawn.instances)[4]
    placed = model.place(key.image)
    (traced,) = filter(None, trace_all_steps(model.tracer, model.placer, [Instance(key)]))
    model.save(tmp_path / "model.npz")
    assert main(["place", str(tmp_path / "model.npz"), key.image, "-o", str(tmp_path / "out.homolog")]) == 0
    written = homolog.read_labels(tmp_path / "out.homolog").instances[key].suggested_curves
    for curve in (traced.curves["midrib"], written["midrib"]):
        np.testing.assert_allclose(curve.errors, placed.curve_error["midrib"], atol=0.02)
        assert curve.confidence == pytest.approx(placed.curve_confidence["midrib"], abs=0.01)


def test_curves_are_ranked_by_expected_error_and_a_correction_drops_it():
    line, keys = ((0, 0), (9, 9)), [InstanceKey(name) for name in "abc"]
    found = {
        key: {"rib": Curve(line, (), 0.9, errors=(1, off))} for key, off in zip(keys, (2, 9, 5), strict=True)
    }
    project = Project({key: Instance(key) for key in keys}, curves={"rib": CurveDefinition()})
    project = suggestions.suggest_curves(project, found)

    def order(project):
        return "".join(
            k.image
            for k in finish(ordered(project.instances.values(), Subject("curve", "rib"), by_error=True))
        )

    assert order(project) == "bca"
    assert order(suggestions.accept(project, keys[1:2])[0]) == "cab"
    moved = replace(found[keys[0]]["rib"], points=((0, 0), (9, 5)))
    assert curves.set_curve(project, keys[0], "rib", moved).instances[keys[0]].curves["rib"].error is None
