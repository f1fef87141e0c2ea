"""Automatic features: which a task keeps, what is downloaded, and what the model then needs."""

from dataclasses import replace

import numpy as np
import pytest

import homolog
from dinov2_support import write_tiny_dinov2
from homolog.cli import main
from homolog.compare import compare_steps
from homolog.errors import FeaturesError
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.model.file import from_bytes, to_bytes
from homolog.project import CurveDefinition, Instance, Project
from homolog.project.curves import curve_of
from homolog.reports.page import report_steps
from homolog.reports.runs import task_title
from homolog.settings import Settings
from homolog.tasks.matching.records import MatchingProgress
from homolog.tasks.placing import Placer, learn_placing
from homolog.training import Report, choosing, make_run, train_steps
from homolog.training.choosing import FeatureChooser
from homolog.training.placing_report import measured, placing_report
from homolog.training.updating import update_steps
from placing_support import NAMES, draw_kite, labelled

AUTO = Settings(features="auto")


def project_of(instances):
    return Project({each.key: each for each in instances}, names=NAMES, workflow="specimens")


def returning(result):
    yield from ()
    return result


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kites")
    return [labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(3)]


@pytest.fixture(scope="module")
def with_weights(tmp_path_factory):
    write_tiny_dinov2(folder := tmp_path_factory.mktemp("weights"))
    return replace(AUTO, features_folder=str(folder))


@pytest.fixture(scope="module")
def built_in(kites):
    return finish(learn_placing(kites, NAMES, Settings()))


@pytest.fixture(scope="module")
def from_one(kites, with_weights):
    return list(train_steps(project_of(kites[:1]), with_weights, learning_curve=False, placer_first=True))


def test_the_built_in_placer_comes_first_and_one_label_ends_with_the_network(from_one, kites, tmp_path):
    first, last = next(each for each in from_one if each.is_improving), from_one[-1]
    assert first.model.features.name == "sift" and first.report.placing and first.report.matching is None
    assert last.model.features.name == last.placer.localiser.features.name == "dinov2"
    # No rough placer of the second learning takes the place of the finished first.
    assert {each.placer for each in from_one if each.is_improving} == {first.placer, last.placer}
    assert last.report.phases["placing"] == (*first.report.phases["placing"], "DINOv2")
    assert last.curves["placing_pck"][-1][1] == last.report.placing.pck
    assert np.diff([each.fraction for each in from_one]).min() >= 0
    assert task_title(AUTO, last.report, "placing").endswith("DINOv2")
    project = project_of(kites[:1])
    list(report_steps(page := tmp_path / "report.html", project, make_run(project, last, "Run"), last.model))
    assert "DINOv2 features. One labelled image cannot test them" in page.read_text()


def test_a_model_of_mixed_features_comes_back_whole_and_takes_an_update(from_one, kites):
    model, pixels = from_one[-1].model, draw_kite(9)[0]
    loaded = from_bytes(to_bytes(model))
    assert loaded.settings.features == "auto" and loaded.matcher.describer.features.name == "sift"
    np.testing.assert_allclose(loaded.place(pixels).points, model.place(pixels).points, atol=1e-3)
    pair = kites[0].image, kites[0].points(), pixels
    assert loaded.learned().features.backbone
    np.testing.assert_allclose(loaded.transfer(*pair).points, draw_kite(9)[1], atol=8)
    updated = finish(update_steps(loaded, project_of(kites[:2])))
    assert updated.features.name == Report.from_json(updated.report).features["placing"].name == "dinov2"


def test_without_room_to_gain_nothing_is_downloaded_and_the_model_needs_no_weights(
    kites, downloads, tmp_path, capsys
):
    homolog.train(project_of(kites), "krr", features="auto").save(model := tmp_path / "model.npz")
    report = Report.from_json(homolog.load_model(model).report)
    assert report.features_text("placing").startswith("Built-in features. With a held-out PCK of 100.0%")
    assert report.features["matching"].name == "sift" and not report.lacks_weights
    assert main(["place", str(model), kites[0].image, "-o", str(tmp_path / "out.csv"), "--jobs", "1"]) == 0
    assert not downloads


def test_the_command_downloads_only_when_told_to(kites, downloads, tmp_path, capsys):
    homolog.write_labels(project_of(kites[:1]), table := tmp_path / "labels.csv")
    command = ["train", str(table), "-o", str(tmp_path / "model.npz"), "--features", "auto"]
    assert main(command) == 0 and not downloads
    said = capsys.readouterr().out
    assert "Built-in features. DINOv2 may do better, but was not on" in said and "Add --download" in said
    assert main([*command, "--download"]) == 0 and len(downloads) == 1
    assert "DINOv2 features." in capsys.readouterr().out


def test_python_carries_on_offline_but_refuses_a_wrong_folder(kites, hub, monkeypatch, tmp_path, caplog):
    def refuse(*_, **__):
        raise OSError("no connection")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    model = homolog.train(project_of(kites[:1]), features="auto")
    assert model.placer and model.features.name == "sift" and "its download failed" in caplog.text
    with pytest.raises(FeaturesError, match="There is no model"):
        homolog.train(project_of(kites[:1]), features="auto", features_folder=tmp_path)


def test_damaged_weights_leave_the_built_in_placer(built_in, kites, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "ENOUGH", 101)
    (tmp_path / "model.safetensors").write_bytes(b"no weights")
    chooser = FeatureChooser(project_of(kites), replace(AUTO, features_folder=str(tmp_path)))
    kept, choice = finish(chooser.for_placing(built_in, kites))
    assert kept is built_in and "damaged" in choice.why and not choice.lacks_weights


@pytest.mark.parametrize(("pixels", "winner"), [((5, 6, 5), "sift"), ((9, 0, 0), "dinov2")])
def test_the_network_places_unless_it_is_worse_beyond_noise(
    built_in, kites, with_weights, monkeypatch, pixels, winner
):
    points = built_in.held_out.points + np.reshape(pixels, (3, 1, 1))
    second = replace(built_in, held_out=built_in.held_out._replace(points=points))
    monkeypatch.setattr(choosing, "ENOUGH", 101)
    monkeypatch.setattr(choosing, "learn_placing", lambda *_, **__: returning(second))
    kept, choice = finish(FeatureChooser(project_of(kites), with_weights).for_placing(built_in, kites))
    assert choice.name == winner and kept is (built_in if winner == "sift" else second)


@pytest.mark.parametrize(("right", "winner"), [((5, 4, 5), "sift"), ((2, 9, 8), "dinov2")])
def test_the_network_matches_unless_it_is_worse_beyond_noise(with_weights, monkeypatch, right, winner):
    first, second = (
        MatchingProgress(validated=tuple(np.array([count, 10, 10]) for count in counts))
        for counts in ((8, 8, 8), right)
    )
    monkeypatch.setattr(choosing, "matching_steps", lambda *_, **__: iter([second]))
    kept, choice = finish(FeatureChooser(Project(), with_weights).for_matching(first))
    assert choice.name == winner and kept is (first if winner == "sift" else second)


def test_one_label_stays_built_in_if_that_is_sure_of_unlabelled_images(built_in, kites, hub, tmp_path):
    first, blanks = replace(built_in, measured_on="Copies."), [str(tmp_path / f"{n}.png") for n in range(3)]
    for blank in blanks:
        write_image(blank, np.full((320, 340, 3), 225, np.uint8))
    chooser = FeatureChooser(Project(), AUTO)
    _, sure = finish(chooser.for_placing(first, kites, [each.image for each in kites]))
    _, lost = finish(chooser.for_placing(first, kites, blanks))
    assert "sure of 100%" in sure.why and lost.lacks_weights


def test_a_matcher_of_the_network_has_its_own_curves_and_compare_agrees(kites, with_weights, monkeypatch):
    monkeypatch.setattr(choosing, "ENOUGH", 101)
    project, settings = project_of(kites), replace(with_weights, method="krr", place=False)
    *_, last = train_steps(project, settings, learning_curve=False)
    loaded = from_bytes(to_bytes(last.model))
    assert loaded.features.name == "dinov2" and last.matching_steps[-1].matcher is last.model.matcher
    pair = kites[0].image, kites[0].points(), *draw_kite(7)
    np.testing.assert_allclose(loaded.match(*pair).confidence, last.model.match(*pair).confidence)
    *_, compared = compare_steps(project, [settings])
    assert compared.ranking[0].settings == settings and "DINOv2 features" in compared.judged_on
    assert compared.ranking[0].accuracy.value == last.report.matching.test


def test_compare_ranks_placing_under_the_settings_that_were_given(kites, built_in, monkeypatch):
    monkeypatch.setattr(choosing, "learn_placing", lambda *_, **__: returning(built_in))
    choices = [AUTO, replace(AUTO, method="krr")]
    *_, compared = compare_steps(project_of(kites), choices, "placing")
    assert {each.settings for each in compared.ranking} == {*choices} and "Built-in" in compared.judged_on


def test_curves_without_landmarks_are_guided_by_the_network(kites, with_weights):
    outline = Instance(kites[0].key, curves={"rim": curve_of(kites[0].points())})
    project = Project({outline.key: outline}, curves={"rim": CurveDefinition(closed=True)})
    *_, last = train_steps(project, with_weights, learning_curve=False, match=False)
    guide = from_bytes(to_bytes(last.model)).tracer.guide
    assert isinstance(guide, Placer) and guide.localiser.features.name == last.model.features.name == "dinov2"
    assert last.report.features["placing"].name == "dinov2"


def test_the_card_counts_the_images_that_taught_and_those_left_out(built_in, kites):
    errors = measured(project_of(kites), built_in.held_out)
    judged_on = placing_report(errors, built_in, AUTO, {}, labelled=5).judged_on
    assert "It learned from 3 labelled images. It left out 2 as" in judged_on


def test_the_paper_preset_stays_built_in():
    assert Settings(features="auto", preset="paper").features == "sift"
