from dataclasses import replace

import pytest

import homolog
from homolog.learning.progress import finish
from homolog.project import Keypoint
from homolog.training import Report, updating
from homolog.training.images import split_instances
from homolog.training.unseen import Unseen, fingerprint, unseen_steps
from homolog.training.updating import update_note, update_steps


@pytest.fixture
def given(monkeypatch):
    """The examples of each update, which is not carried out."""
    calls = []

    def update_placer(placer, instances):
        calls.append(instances)
        yield 0.0
        return replace(placer)

    monkeypatch.setattr(updating, "update_placer", update_placer)
    return calls


def test_test_images_never_teach_an_update_and_are_placed_anew(leaves, leaf_model, given):
    taught, tested = split_instances(leaves)
    updated = finish(update_steps(leaf_model, leaves))
    assert tested and given == [taught]
    mark = fingerprint(tested[0].key)
    assert mark in Unseen.in_model(leaf_model).placements and mark not in Unseen.in_model(updated).placements


@pytest.mark.usefixtures("given")
def test_what_an_update_learned_no_longer_measures_the_model(leaves, leaf_model):
    project, tested = replace(leaves, pairs=()), split_instances(leaves)[1]
    updated = finish(update_steps(leaf_model, project))
    assert not any(unseen_steps(updated.placer, Unseen.in_model(updated), project, tested))


@pytest.mark.usefixtures("given")
def test_the_figures_say_once_which_labels_they_are_for(leaves, leaf_model, tmp_path):
    in_run, project = len(split_instances(leaves)[0]), replace(leaves, pairs=())
    finish(update_steps(finish(update_steps(leaf_model, leaves)), project)).save(tmp_path / "model.npz")
    updated = homolog.load_model(tmp_path / "model.npz")
    note, judged_on = update_note(updated), Report.from_json(leaf_model.report).placing.judged_on
    assert f"the {in_run} labelled examples" in note and f"with {len(split_instances(project)[0])}." in note
    assert Report.from_json(updated.report).placing.judged_on == f"{judged_on} {note}"
    assert update_note(leaf_model) == ""


@pytest.mark.parametrize(("confidence", "is_whole"), [(0.9, True), (0.5, False)])
def test_sure_suggestions_stand_in_beside_a_correction(leaves, leaf_model, given, confidence, is_whole):
    leaf = split_instances(leaves)[0][0]
    (name, point), *others = leaf.labels.items()
    partly = replace(
        leaf,
        labels={name: point._replace(origin="corrected")},
        suggestions={name: Keypoint(*point[:2], confidence=confidence) for name, point in others},
    )
    finish(update_steps(leaf_model, replace(leaves, instances={**leaves.instances, leaf.key: partly})))
    assert given[0][0].labels.keys() == (leaf.labels if is_whole else partly.labels).keys()
