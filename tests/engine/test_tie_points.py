"""One reference image in two pairs."""

from pathlib import Path

import pytest

from formats_support import key, project_of
from homolog import write_labels
from homolog.learning.progress import finish
from homolog.project import Keypoint, edits, suggestions, ties
from homolog.project.merging import Rules, merge_steps
from homolog.project.tie_owners import as_paired

HERE = Path.home()
R, X, Y = (key(HERE, f"{name}.png") for name in "rxy")
ENDS = [(Keypoint(1, 1, confidence=0.9), Keypoint(2, 2, confidence=sure)) for sure in (0.9, 0.3)]


def paired(*others):
    project = project_of(HERE, {"r.png": {}, "x.png": {}, "y.png": {}})
    for other in others:
        project = ties.suggest_ties(edits.add_pairs(project, [(other, R)]), (other, R), ENDS, run="run-1")
    return project


def held(project):
    return [(list(each.labels), list(each.suggestions)) for each in project.instances.values()]


def test_accepting_one_pair_leaves_the_other_alone():
    project, count = suggestions.accept(paired(X, Y), [X, R])
    assert (count, held(project)) == (
        4,
        [(["p1", "p2"], ["p3", "p4"]), (["p1", "p2"], []), ([], ["p3", "p4"])],
    )
    assert project.instances[R].labels["p1"].run == "run-1"


def test_no_tie_point_is_half_accepted():
    assert suggestions.accept(paired(X, Y), [R])[1] == 0
    sure, _ = suggestions.accept(paired(X), [X, R], least=0.5)
    assert held(sure)[:2] == [(["p1"], ["p2"])] * 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda project: suggestions.discard(project, [X, R]),
        lambda project: ties.drop_tie(ties.drop_tie(project, (X, R), "p1"), (X, R), "p2"),
        lambda project: edits.replace_pairs(project, {0: None}),
    ],
)
def test_dropping_one_pair_s_leaves_the_other_alone(edit):
    assert held(edit(paired(X, Y))) == [([], ["p3", "p4"]), ([], []), ([], ["p3", "p4"])]


def test_an_image_takes_its_suggested_tie_points_with_it():
    assert held(edits.remove_instances(paired(X, Y), [X])) == [([], ["p3", "p4"])] * 2


def test_suggesting_on_the_reference_keeps_its_tie_points():
    project = suggestions.suggest(edits.add_names(paired(X), ["tip"]), {R: {"tip": Keypoint(5, 5)}})
    assert held(project)[0] == ([], ["p1", "p2", "tip"])


def test_a_point_that_was_carried_to_other_images_is_no_pair_s():
    project = edits.set_label(paired(), R, "p1", Keypoint(1, 1))
    project = suggestions.suggest(project, {side: {"p1": Keypoint(2, 2)} for side in (X, Y)})
    assert suggestions.accept(project, [X])[1] == 1


def test_a_pair_sees_its_own_tie_points_and_those_without_a_partner():
    project = edits.set_label(ties.accept_tie(paired(X, Y), (Y, R), "p3"), R, "lone", Keypoint(9, 9))
    _, reference = as_paired(project, (X, R))
    assert (list(reference.labels), list(reference.suggestions)) == (["lone"], ["p1", "p2"])


def test_an_import_s_suggested_tie_points_stay_apart():
    project = finish(merge_steps(paired(X), paired(Y), Rules())).project
    assert [ties.suggested_ties(project, (side, R)) for side in (X, Y)] == [
        ["p1", "p2"],
        ["p1 (2)", "p2 (2)"],
    ]


def test_each_pair_says_which_image_moves(tmp_path):
    project = edits.set_moving(suggestions.accept(paired(X, Y), [R, X, Y])[0], 1, "b")
    assert [pair.moving_and_fixed for pair in project.pairs] == [(X, R), (R, Y)]
    write_labels(project, tmp_path / "out", "bigwarp")
    assert [file.read_text().split() for file in sorted((tmp_path / "out").iterdir())] == [
        [f'"{name}","true","2","2","1","1"' for name in ("p3", "p4")],
        [f'"{name}","true","1","1","2","2"' for name in ("p1", "p2")],
    ]
