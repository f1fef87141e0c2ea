from dataclasses import replace
from pathlib import Path

from formats_support import key, project_of
from homolog.learning.progress import finish
from homolog.project import Keypoint, Pair
from homolog.project.merging import Conflict, Rules, merge_steps

HERE = Path.home()
A, B, C = (key(HERE, name) for name in "abc")


def merged(ours, theirs, **rules):
    return finish(merge_steps(ours, theirs, Rules(**rules)))


def test_labels_go_by_image_and_conflicts_are_listed():
    ours = project_of(HERE, {"a": {"n": (1, 2), "m": (3, 4)}, "b": {}, "c": {}})
    theirs = project_of(HERE, {"c": {"k": (5, 6)}, "a": {"n": (1.001, 2), "m": (9, 9)}})
    merge = merged(ours, theirs)
    assert merge.conflicts == [Conflict(A, "m", Keypoint(3, 4), Keypoint(9, 9))]
    assert (merge.new_labels, merge.known_labels, merge.project.names) == (1, 1, ("n", "m", "k"))
    assert merge.project.instances[B] is ours.instances[B]
    assert merged(merge.project, theirs).project.instances[A] is merge.project.instances[A]
    assert merge.project.instances[C].labels == {"k": Keypoint(5, 6)}
    assert merged(ours, theirs, prefer_incoming=True).project.instances[A].labels["m"] == Keypoint(9, 9)


def test_predictions_become_suggestions_and_never_replace_labels():
    ours = project_of(HERE, {"a": {"n": (1, 2)}})
    theirs = project_of(HERE, {"a": {"n": (5, 5, True, 0.9), "m": (3, 4, True, 0.8), "k": (7, 8)}})
    instance = merged(ours, theirs, suggest_predictions=True, prefer_incoming=True).project.instances[A]
    assert instance.labels == {"n": Keypoint(1, 2), "k": Keypoint(7, 8)}
    assert instance.suggestions == {"m": Keypoint(3, 4, True, 0.8)}


def test_an_unlabelled_image_takes_the_imported_instances_and_keeps_its_pairs():
    ours = project_of(HERE, {"a": {}, "b": {}}, pairs=(Pair(A, B),))
    theirs = project_of(HERE, {("a", "1"): {"n": (1, 2)}, ("a", "2"): {"n": (3, 4)}})
    project = merged(ours, theirs).project
    assert set(project.instances) == {*theirs.instances, B}
    assert project.pairs == (Pair(key(HERE, "a", "1"), B),)
    assert set(merged(theirs, ours).project.instances) == set(project.instances)


def test_tie_points_of_two_files_stay_apart_and_importing_again_changes_nothing():
    ours = project_of(HERE, {"a": {"Pt-0": (1, 1)}, "b": {"Pt-0": (2, 2)}}, names=(), pairs=(Pair(A, B),))
    theirs = project_of(HERE, {"a": {"Pt-0": (3, 3)}, "c": {"Pt-0": (4, 4)}}, names=(), pairs=(Pair(A, C),))
    merge = merged(ours, theirs)
    assert not merge.conflicts
    assert [merge.project.links(pair) for pair in merge.project.pairs] == [["Pt-0"], ["Pt-0 (2)"]]
    assert merged(merge.project, theirs).project == merged(merge.project, ours).project == merge.project


def test_a_landmark_never_captures_a_tie_point():
    ties = project_of(HERE, {"a": {"p1": (1, 1)}, "b": {"p1": (2, 2)}}, names=())
    landmarks = project_of(HERE, {"c": {"p1": (3, 3)}})
    for project in (merged(ties, landmarks).project, merged(landmarks, ties).project):
        assert project.names == ("p1",) and list(project.instances[A].labels) == ["p1 (2)"]
    assert merged(ties, replace(ties, names=("p1",))).project == ties
