from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.project.relinking import find_moved, relink


def test_frames_of_the_same_name_are_told_apart_by_their_folders():
    missing = ["/old/day1/img0.png", "C:\\old\\day2\\IMG0.png"]
    found = find_moved(missing, ["/new/day2/img0.png", "/new/day1/img0.png"])
    assert found == {missing[0]: "/new/day1/img0.png", missing[1]: "/new/day2/img0.png"}


def test_a_tie_is_never_guessed():
    assert find_moved(["/old/a.png"], ["/new/x/a.png", "/new/y/a.png"]) == {}
    assert find_moved(["/old/x/a.png", "/old/y/a.png"], ["/new/a.png"]) == {}
    assert find_moved(["/old/x/a.png", "/old/y/a.png"], ["/new/x/a.png"]) == {"/old/x/a.png": "/new/x/a.png"}


def test_relinking_moves_labels_pairs_and_sizes_but_never_onto_another_image():
    a, b, moved = InstanceKey("/old/a.png"), InstanceKey("/old/b.png"), InstanceKey("/new/a.png")
    labels = {"tip": Keypoint(1, 2)}
    project = Project({a: Instance(a, labels), b: Instance(b)}, (Pair(a, b),), sizes={a.image: (4, 3)})
    assert relink(project, {a.image: moved.image}) == Project(
        {moved: Instance(moved, labels), b: Instance(b)}, (Pair(moved, b),), sizes={moved.image: (4, 3)}
    )
    assert relink(project, {a.image: b.image}) is project
