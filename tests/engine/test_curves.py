"""Curves: their edits, snapping, the mathematics of tracing, and learning from the sample."""

from dataclasses import fields, replace
from itertools import product
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import homolog
from homolog.errors import DamagedModelError, InputError
from homolog.geometry.curves import project_onto, resample
from homolog.geometry.positions import as_points, as_positions
from homolog.geometry.shape_model import ShapeModel, on_both_axes, smooth_covariance
from homolog.images.loading import write_image
from homolog.images.pyramid import Pyramid
from homolog.learning.progress import finish
from homolog.project import CurveDefinition, Instance, InstanceKey, Keypoint, Project, curves
from homolog.project.curves import curve_of
from homolog.project.suggestions import suggest_curves
from homolog.settings import Settings
from homolog.stored import recipe_state
from homolog.tasks.curves import Tracer, learn_curves, path
from homolog.tasks.curves.correspondence import corresponding_points
from homolog.tasks.curves.drawing import Sketch, running_like_others
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.curves.snapping import snapped_path, snapped_point

KEY = InstanceKey("/a.png")
LINE = np.c_[np.arange(0.0, 90, 10), np.zeros(9)]


def painted(line, ink=40, closed=False, seed=0):
    """A noisy grey image with a thin line, or with the inside of an outline filled."""
    pixels, fine = np.full((200, 200, 3), 130, np.uint8), [np.round(16 * line).astype(np.int32)]
    if closed:
        cv2.fillPoly(pixels, fine, (ink,) * 3, cv2.LINE_AA, 4)
    else:
        cv2.polylines(pixels, fine, False, (ink,) * 3, 2, cv2.LINE_AA, 4)
    return (pixels + np.random.default_rng(seed).normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8)


def wave(seed):
    along, (first, second) = np.linspace(0, 1, 80), np.random.default_rng(seed).normal(0, [9, 5])
    return np.c_[30 + 140 * along, 100 + first * np.sin(np.pi * along) + second * np.sin(2 * np.pi * along)]


def gap(found, true, closed=False):
    return project_onto(true, resample(found, 100, closed), closed)[1].mean()


def one_specimen(**definition):
    instance = Instance(KEY, {"base": Keypoint(0, 8)})
    project = curves.define_curve(
        Project({KEY: instance}, names=("base",)), "vein", CurveDefinition(**definition)
    )
    return curves.set_curve(project, KEY, "vein", curve_of(LINE))


def test_an_anchored_end_follows_its_landmark_and_the_far_end_stays():
    project = one_specimen(start="base")
    assert curves.drawn_curves(project, project.instances[KEY])["vein"][:, 1].tolist() == [8, 4, *[0] * 7]


def test_a_curve_is_renamed_and_deleted_in_every_instance():
    renamed = curves.define_curve(one_specimen(), "midrib", CurveDefinition(), old="vein")
    assert list(renamed.curves) == list(renamed.instances[KEY].curves) == ["midrib"]
    removed = curves.remove_definition(renamed, "midrib")
    assert not (removed.curves or removed.instances[KEY].curves)


@pytest.mark.parametrize(
    ("name", "definition", "message"),
    [
        (" ", {}, "needs a name"),
        ("base", {}, "already"),
        ("vein", {}, "already"),
        ("new", {"start": "tip"}, "no landmark"),
        ("new", {"start": "base", "end": "base"}, "outline"),
        ("new", {"semilandmarks": 2}, "3 to 500"),
    ],
)
def test_a_bad_definition_is_refused(name, definition, message):
    with pytest.raises(InputError, match=message):
        curves.define_curve(one_specimen(), name, CurveDefinition(**definition))


def test_a_curve_needs_length_and_remembers_that_a_model_began_it():
    project = curves.remove_curve(one_specimen(), KEY, "vein")
    with pytest.raises(InputError, match="no length"):
        curves.set_curve(project, KEY, "vein", curve_of(np.ones((3, 2))))
    project = suggest_curves(project, {KEY: {"vein": curve_of(LINE)}})
    instance = curves.set_curve(project, KEY, "vein", curve_of(LINE + 1)).instances[KEY]
    assert (instance.curves["vein"].origin, instance.suggested_curves) == ("corrected", {})


def test_handles_are_added_moved_and_removed():
    sketch, handle = Sketch.of(curve_of(LINE), closed=False).with_handle(np.array([35, 3]))
    bent = sketch.moved(handle, np.array([35, 7]), None)
    assert bent.handles.tolist() == [[0, 0], [35, 7], [80, 0]]
    assert bent.curve().points[1] == (10, 2)
    assert bent.without(handle, lambda a, b: np.array([a, b])).curve().points == ((0, 0), (80, 0))
    square = Sketch.of(curve_of(np.array([[0, 0], [9, 0], [9, 9], [0, 9.0]])), closed=True)
    assert square.moved(0, np.array([1, 2]), None).curve().points == ((1, 2), (9, 0), (9, 9), (0, 9))


def test_a_curve_drawn_backwards_is_turned_to_match_the_other_specimens():
    labels = {"a": Keypoint(0, 0), "b": Keypoint(80, 0), "c": Keypoint(20, 30)}
    first, second = (
        Instance(KEY, labels, curves={"vein": curve_of(LINE)}),
        Instance(InstanceKey("/b.png"), labels),
    )
    project = Project({KEY: first, second.key: second}, curves={"vein": CurveDefinition()})
    for drawn in (LINE, LINE[::-1]):
        assert running_like_others(project, second, "vein", curve_of(drawn)).points == curve_of(LINE).points


@pytest.mark.parametrize("ink", [40, 220])
def test_two_clicks_follow_a_dark_or_a_bright_line(ink):
    line = wave(3)
    image = Pyramid(painted(line, ink))
    assert gap(line[[0, -1]], line) > 5
    assert gap(snapped_path(image, line[0], line[-1], "ridge"), line) < 0.6
    assert project_onto(line, snapped_point(image, line[40] + [0, 4], 8, "ridge")[None])[1] < 1.5


def test_two_clicks_follow_an_edge_and_go_straight_where_there_is_none():
    circle = as_points(100 + 100j + 60 * np.exp(1j * np.linspace(0, 2 * np.pi, 121)))
    assert gap(snapped_path(Pyramid(painted(circle, closed=True)), circle[0], circle[40], "edge"), circle) < 1
    plain = Pyramid(np.zeros((50, 90, 3), np.uint8))
    assert (
        gap(snapped_path(plain, LINE[0] + 9, LINE[-2] + [0, 30], "edge"), np.array([[9, 9], [70, 30]])) < 1e-6
    )


def test_readings_along_both_axes_condition_like_a_known_point():
    mean, seen = as_positions(np.random.default_rng(0).normal(size=(2, 5, 2)))
    model = ShapeModel(mean, on_both_axes(smooth_covariance(mean, [1.0], 0.2)))
    given = model.given(np.array([0, 0]), np.exp([0.4j, 2j]), seen[[0, 0]], np.zeros(2))
    assert given.mean == pytest.approx(model.completed(np.r_[seen[0], [np.nan] * 4][None])[0])
    assert given.covariance_along(np.array([0]), np.array([1j])) == pytest.approx(0)


def test_the_chains_marginals_are_those_of_all_paths_summed():
    offsets = np.arange(-1.0, 2)
    recipe = CurveRecipe(reach=1, least_step=0, step_tails=4, trust=1, unseen=0)
    response = np.random.default_rng(0).normal(size=(4, 3))
    steps = (1 + (offsets - 0.6 * offsets[:, None]) ** 2 / 0.64 / 4) ** -2.5
    steps /= steps.sum(axis=1, keepdims=True)
    paths = np.array(list(product(range(3), repeat=4)))
    odds = (1 + offsets[paths[:, 0]] ** 2 / 4) ** -2.5 * steps[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    odds *= np.exp(response[range(4), paths].sum(axis=1))
    means, _ = path.follow(response, 0.6 ** abs(np.arange(4)[:, None] - np.arange(4)), False, recipe)
    assert means == pytest.approx(odds @ offsets[paths] / odds.sum())


def test_a_curve_is_expected_to_bend_as_the_landmarks_do():
    def arch(height):
        along = np.linspace(0, 1, 21)
        line = 100 * along + 1j * height * np.sin(np.pi * along)
        return np.r_[0, 100, 50 + 1j * height, 50 - 60j, line]

    prior, _ = CurvePrior.of(np.array([arch(height) for height in (10, 20, 30, 40)]), CurveRecipe())
    model, pose = prior.given(np.r_[arch(45)[:4], [np.nan] * 21], np.ones(25, bool))
    assert abs(pose.apply(model.mean) - arch(45)).max() < 2


def test_points_correspond_at_a_landmark_that_the_curve_passes():
    instances = [
        Instance(KEY, {"fork": Keypoint(x, 0)}, curves={"vein": curve_of(LINE)}) for x in (25.0, 40.0, 55.0)
    ]
    shapes, _ = corresponding_points(instances, {"vein": CurveDefinition()}, ["fork"])
    assert np.ptp(abs(shapes[:, 1:] - shapes[:, :1]).argmin(axis=1)) <= 1


ENDS = {"start": (30, 100), "end": (170, 100), "aside": (60, 160)}


@pytest.fixture(scope="module")
def tracer(tmp_path_factory):
    instances, folder = [], tmp_path_factory.mktemp("waves")
    for seed in range(4):
        write_image(image := str(folder / f"{seed}.png"), painted(wave(seed), seed=seed))
        labels = {name: Keypoint(*point) for name, point in ENDS.items()}
        instances.append(Instance(InstanceKey(image), labels, curves={"vein": curve_of(wave(seed))}))
    definitions = {"vein": CurveDefinition(), "undrawn": CurveDefinition()}
    tracing = finish(learn_curves(instances, definitions, Settings(), SimpleNamespace(names=tuple(ENDS))))
    assert "“undrawn” was not learned" in tracing.notes[0]
    return tracing.tracer


def test_the_image_corrects_what_the_landmarks_expect_even_in_a_mirror(tracer):
    line, pixels = wave(13), painted(wave(13))
    assert gap(tracer.trace(painted(line, ink=130), {}, ENDS)["vein"].points, line) > 3
    assert gap(tracer.trace(pixels, ENDS)["vein"].points, line) < 0.5
    flipped = tracer.trace(pixels[::-1].copy(), {name: (x, 199 - y) for name, (x, y) in ENDS.items()})
    assert gap(flipped["vein"].points, line * [1, -1] + [0, 199]) < 0.5
    assert tracer.trace(pixels, {"start": ENDS["start"]}) == {}


def test_a_tracer_comes_back_from_its_state_and_damage_is_noticed(tracer):
    pixels, features, state = painted(wave(9)), Settings().chosen_features(), tracer.state()
    np.testing.assert_equal(
        Tracer.from_state(state, features).trace(pixels, ENDS), tracer.trace(pixels, ENDS)
    )
    unknown = state["aligned"].copy()
    unknown[:, 5] = np.nan
    for damage in (
        {"counts": state["counts"] + 1},
        {"aligned": unknown},
        {"excess": state["excess"][1:]},
        {"error_weights": state["error_weights"] * np.nan},
        {"weights": state["weights"] * np.nan},
        recipe_state(CurveRecipe(knots=5)),
        recipe_state(CurveRecipe(reach=10**6)),
    ):
        with pytest.raises(DamagedModelError):
            Tracer.from_state(state | damage, features)


@pytest.mark.parametrize("setting", [each.name for each in fields(CurveRecipe) if each.name != "knots"])
def test_a_stored_tracer_obeys_each_setting_of_its_own_recipe(tracer, setting):
    usual = 1.0 if setting == "tolerance_px" else getattr(tracer.recipe, setting)
    other = usual + 2 if isinstance(usual, int) else (1.5 * np.array(usual)).tolist()
    pixels, state = painted(wave(9)), tracer.state() | {"closed": np.array([True])}
    before, after = (
        Tracer.from_state(state | recipe_state(recipe), Settings().chosen_features()).trace(
            pixels, ENDS, {"aside": (62, 160)}
        )["vein"]
        for recipe in (tracer.recipe, replace(tracer.recipe, **{setting: other}))
    )
    assert max(np.abs(old - new).max() for old, new in zip(before, after, strict=True)) > 1e-6


def test_a_project_with_only_outlines_trains_and_places(tmp_path):
    def egg(seed):
        rng, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 90, endpoint=False)
        radii = 52 + 9 * np.cos(2 * angles) + 7 * np.cos(3 * angles) + 2 * rng.normal() * np.sin(2 * angles)
        return as_points(100 + 100j + complex(*rng.normal(0, 5, 2)) + radii * np.exp(1j * angles))

    project = Project(curves={"rim": CurveDefinition(closed=True)})
    for seed in range(4):
        write_image(image := str(tmp_path / f"{seed}.png"), painted(egg(seed), closed=True, seed=seed))
        instance = Instance(InstanceKey(image), curves={"rim": curve_of(egg(seed))})
        project = replace(project, instances={**project.instances, instance.key: instance})
    homolog.train(project).save(tmp_path / "model.npz")
    placed = homolog.load_model(tmp_path / "model.npz").place(painted(egg(9), closed=True))
    assert placed.names == ()
    assert gap(placed.curves["rim"], egg(9), closed=True) < 1
    assert placed.curve_error["rim"].mean() < 2 and placed.curve_confidence["rim"] > 0.8
