from dataclasses import replace
from math import dist
from types import SimpleNamespace

import numpy as np
import pytest

from homolog.batch.new_pair import NewPairSide, with_pair
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project, edits
from homolog.tasks.curves.doubt import TracedCurve
from homolog.tasks.suggesting.batch import BatchAnswer, answer_steps, plan_batch, with_answers
from homolog.tasks.suggesting.objects import region_around
from homolog.tasks.suggesting.proposer import KeypointQuestion, Proposer
from homolog.tasks.suggesting.tracing import trace_all_steps


@pytest.fixture
def whole(leaves):
    return [each for each in leaves.instances.values() if len(each.labels) == len(leaves.names)][:3]


def test_a_batch_suggests_on_the_bare_images_and_passes_over_the_unreadable(leaves, whole, leaf_model):
    gone = InstanceKey("gone.png")
    instances = [whole[0], Instance(gone), Instance(whole[1].key)]
    project = Project({each.key: each for each in instances}, names=leaves.names)
    work = plan_batch(project, leaf_model.placer, first=whole[1].image)
    answers = list(filter(None, answer_steps(leaf_model.placer, work)))
    assert [(each.key, each.found is None) for each in answers] == [(whole[1].key, False), (gone, True)]
    after = with_answers(project, answers).instances
    assert after[whole[0].key] is whole[0] and not after[whole[1].key].labels
    suggested = after[whole[1].key].suggestions
    assert np.median([dist(suggested[name][:2], point[:2]) for name, point in whole[1].labels.items()]) < 3


def test_renewed_suggestions_leave_out_what_the_user_labelled_or_deleted():
    key, old, new = InstanceKey("a.png"), Keypoint(1, 1, confidence=0.5), Keypoint(9, 9, confidence=0.9)
    partly = Instance(key, {"a": Keypoint(0, 0)}, {"b": old})
    project = Project({key: partly}, names=("a", "b", "c"))
    answers = [BatchAnswer(KeypointQuestion(partly, project.names), [dict.fromkeys("abc", new)])]
    assert with_answers(project, answers).instances[key] is partly
    assert with_answers(project, answers, again=True).instances[key] == replace(
        partly, suggestions={"b": new}
    )


def test_without_a_placer_points_come_from_the_other_image(whole):
    source, names = whole[0], list(whole[0].labels)[:3]
    found = finish(Proposer().propose(KeypointQuestion(Instance(source.key), names, source=source)))
    assert list(found) == names
    assert max(dist(found[name][:2], source.labels[name][:2]) for name in names) < 1


def test_curves_on_a_bare_image_are_traced_from_landmarks_placed_first(whole, leaf_model):
    def trace_steps(_image, suggested, _fixed, _errors):
        yield
        return {"midrib": TracedCurve(np.array([suggested["base"], suggested["apex"]]), np.ones(2), 0.9)}

    bare = [Instance(InstanceKey("gone.png")), Instance(whole[0].key)]
    steps = trace_all_steps(SimpleNamespace(trace_steps=trace_steps), leaf_model.placer, bare)
    (traced,) = filter(None, steps)
    assert traced.asked is bare[1] and "base" in traced.placed
    assert dist(traced.curves["midrib"].points[-1], whole[0].labels["apex"][:2]) < 5


def test_only_an_instance_that_shares_its_image_is_confined():
    key = InstanceKey("a.png")
    instance = Instance(key, {"a": Keypoint(100, 50), "b": Keypoint(160, 60), "c": Keypoint(130, 90)})
    alone = Project({key: instance})
    assert region_around(alone, instance) is None
    x0, y0, x1, y1 = region_around(edits.add_instance(alone, "a.png")[0], instance)
    assert 70 < x0 < 100 and 20 < y0 < 50 and 160 < x1 < 190 and 90 < y1 < 120


def test_a_new_pair_touches_no_label(whole):
    project = Project({each.key: each for each in whole[:2]})
    sides = [NewPairSide(each.image, np.array([[1.0, 2], [3, 4]])) for each in whole[:2]]
    after, pair = with_pair(project, sides)
    assert all(after.instances[each.key] is each for each in whole[:2]) and after.pairs == (pair,)
    a, b = after.instances[pair.a], after.instances[pair.b]
    assert a.points().tolist() == [[1, 2], [3, 4]] and a.labels.keys().isdisjoint(b.labels)
