import pytest

from homolog.errors import InputError
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, edits, image_key

A, B, C = (InstanceKey(image_key(f"{name}.png")) for name in "abc")


def project_of(names=(), **labels):
    keys = {"a": A, "b": B, "c": C}
    instances = {
        keys[side]: Instance(keys[side], {name: Keypoint(x, x) for x, name in enumerate(points)})
        for side, points in labels.items()
    }
    return Project(instances, names=tuple(names))


def test_adding_an_image_again_keeps_its_labels():
    project = edits.add_images(project_of(a=["tip"]), ["a.png", "b.png"])
    assert [(key, list(each.labels)) for key, each in project.instances.items()] == [(A, ["tip"]), (B, [])]


def test_a_new_instance_stands_next_to_its_siblings():
    project, second = edits.add_instance(project_of(a=[], b=[]), A.image)
    project, third = edits.add_instance(project, A.image)
    assert list(project.instances) == [A, second, third, B]


def test_a_pair_is_added_once_whichever_way_round():
    project = edits.add_pairs(project_of(a=[], b=[]), [(A, B), (B, A), (A, A)])
    assert project.pairs == (Pair(A, B),)
    assert edits.remove_instances(project, [B]).pairs == ()


def test_linking_keeps_the_links_that_each_point_had():
    project = edits.link(project_of(a=["p1"], b=["p2"], c=["p2"]), "p1", "p2")
    assert project.links(Pair(A, B)) == project.links(Pair(B, C)) == ["p1"]


def test_a_tie_point_linked_to_a_landmark_takes_its_name():
    project = edits.link(project_of(["tip"], a=["p1"], b=["tip"]), "p1", "tip")
    assert list(project.instances[A].labels) == ["tip"]


@pytest.mark.parametrize(
    "project", [project_of(["x", "y"], a=["x"], b=["y"]), project_of(a=["x"], b=["y"], c=["x", "y"])]
)
def test_a_link_that_would_merge_two_different_points_is_refused(project):
    with pytest.raises(InputError, match="different"):
        edits.link(project, "x", "y")


def test_a_new_tie_point_links_to_nothing():
    project = project_of(a=["p1"], b=["p2", "p3"], c=["p4"])
    assert edits.new_tie_name(project, A) == "p5"


def test_reassigning_to_a_name_in_use_swaps_the_two():
    labels = edits.reassign(project_of(a=["x", "y"]), A, "x", "y").instances[A].labels
    assert (labels["x"].x, labels["y"].x) == (1, 0)


def test_renaming_carries_points_colour_and_skeleton():
    project = edits.toggle_edge(
        edits.set_colour(project_of(["x", "y"], a=["x", "y"]), "x", "#102030"), "x", "y"
    )
    renamed = edits.rename(project, "x", " 左眼 ")
    assert renamed.names == tuple(renamed.instances[A].labels) == ("左眼", "y")
    assert (renamed.colours, renamed.skeleton) == ({"左眼": "#102030"}, (("左眼", "y"),))
    removed = edits.remove_name(renamed, "左眼")
    assert (list(removed.instances[A].labels), removed.colours, removed.skeleton) == (["y"], {}, ())


@pytest.mark.parametrize("name", ["y", "p1", " "])
def test_renaming_never_overwrites_a_point(name):
    with pytest.raises(InputError):
        edits.rename(project_of(["x", "y"], a=["x", "p1"]), "x", name)


def test_the_keypoint_limit_still_lets_points_move(monkeypatch):
    monkeypatch.setattr(edits, "MAX_KEYPOINTS", 2)
    project = project_of(a=["x", "y"])
    assert edits.set_label(project, A, "x", Keypoint(7, 7)).instances[A].labels["x"].x == 7
    with pytest.raises(InputError, match="at most"):
        edits.set_label(project, A, "z", Keypoint(0, 0))
