from homolog.project import Curve, Instance, InstanceKey, Keypoint, Project
from homolog.project.whole_instance import copy_points, move_points

A, B = InstanceKey("a.png"), InstanceKey("b.png")
SOURCE = Instance(
    A,
    {"tip": Keypoint(10, 0), "base": Keypoint(0, 5, False)},
    {"side": Keypoint(2, 3, confidence=0.9)},
    curves={"edge": Curve(((0, 0), (1, 0)))},
)
PROJECT = Project({A: SOURCE, B: Instance(B)}, names=("tip", "base", "side"))


def test_copied_points_are_suggestions_without_a_confidence():
    copy = copy_points(PROJECT, SOURCE, B).instances[B]
    assert not copy.labels
    assert {name: point[:4] for name, point in copy.suggestions.items()} == {
        "tip": (10, 0, True, None),
        "base": (0, 5, False, None),
        "side": (2, 3, True, None),
    }


def test_labels_suggestions_and_curves_move_together():
    project = move_points(PROJECT, A, 2j, 100)  # a quarter turn, at twice the size
    moved = project.instances[A]
    assert (moved.labels["tip"][:3], moved.labels["base"][:3]) == ((100, 20, True), (90, 0, False))
    assert moved.suggestions["side"][:2] == (94, 4)
    assert moved.curves["edge"].points == ((100, 0), (100, 2))
    assert project.instances[B] is PROJECT.instances[B]


def test_moved_suggestions_keep_their_run():
    project = Project({A: Instance(A, suggestions={"tip": Keypoint(1, 2, confidence=0.9, run="run-1")})})
    assert move_points(project, A, 1, 5).instances[A].suggestions == {"tip": Keypoint(6, 2, run="run-1")}
