"""A video's predictions as arrays, and the edits to them."""

import numpy as np
import pytest

from homolog.learning.progress import finish
from homolog.project import (
    Instance,
    InstanceKey,
    Keypoint,
    Project,
    Tracks,
    edits,
    frame_key,
    frames,
    image_key,
    image_title,
    split_frame,
)
from homolog.project.identities import NameKeeper
from homolog.project.merging import Rules, merge_steps
from homolog.tasks.tracking.naming import agree_names

VIDEO, NAMES = image_key("clip.mp4"), ("head", "tail")


def pose(x):
    return np.array([[x, 0, 0.5], [x, 40, 0.75]], np.float32)


def places(tracks):
    return {frame: {track: each[0, 0] for track, each in poses.items()} for frame, poses in tracks.frames()}


def labelled(frame, name, x):
    return Instance(
        InstanceKey(frame_key(VIDEO, frame), name), {"head": Keypoint(x, 0), "tail": Keypoint(x, 40)}
    )


def tracked(*instances):
    """Track 1 stays at x = 100 and track 2 at x = 200."""
    tracks = Tracks(NAMES).with_frames((frame, {"1": pose(100), "2": pose(200)}) for frame in range(600))
    return Project({each.key: each for each in instances}, names=NAMES, tracks={VIDEO: tracks})


def labels(project):
    return {
        (split_frame(k.image)[1], k.name): i.labels["head"].x
        for k, i in project.instances.items()
        if i.labels
    }


def test_only_a_video_s_name_with_a_number_is_a_frame():
    assert split_frame(frame_key("a#1.MOV", 7)) == (image_key("a#1.MOV"), 7)
    assert image_title(frame_key("a#1.MOV", 7)) == "a#1.MOV, frame 7"
    for still in ("wing#7", "wing.png#7", "clip.mp4#7.png", "clip.mp4#", "clip.mp4#²"):
        assert split_frame(still) == (still, None)


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_give_what_a_dictionary_gives(seed):
    random, tracks, expected = np.random.default_rng(seed), Tracks(NAMES), {}
    for _ in range(12):
        before, snapshot, start = (
            tracks,
            places(tracks),
            int(random.choice([0, 255, 256, random.integers(700)])),
        )
        a, b = map(str, random.choice(list("123"), 2, replace=False))
        if random.random() < 0.6:
            new = {
                n: {t: float(random.integers(99)) for t in (a, b) if random.random() < 0.8}
                for n in range(start, start + 90)
            }
            tracks = tracks.with_frames((n, {t: pose(x) for t, x in each.items()}) for n, each in new.items())
            expected |= new
        else:
            tracks, other = tracks.swapped(a, b, start), {a: b, b: a}
            expected = {
                n: {other.get(t, t) if n >= start else t: x for t, x in each.items()}
                for n, each in expected.items()
            }
        assert places(tracks) == expected
        assert places(before) == snapshot
    wanted = [expected.get(frame, {}).get("1", np.nan) for frame in range(200, 600)]
    np.testing.assert_equal(tracks.poses("1", 200, 600)[:, 0, 0], wanted)


def test_a_frame_borrows_instances_and_keeps_them_once_labelled():
    project = tracked(labelled(0, "1", 100), labelled(500, "1", 100))
    shown = frames.with_frames(project, VIDEO, [300])
    key = InstanceKey(frame_key(VIDEO, 300), "2")
    assert [split_frame(each.image)[1] for each in shown.instances] == [0, 300, 300, 500]
    assert shown.instances[key].suggestions["tail"] == Keypoint(200, 40, True, 0.75)
    assert frames.without_frame(shown, VIDEO, 300) == project
    corrected = edits.set_label(shown, key, "head", Keypoint(205, 1))
    assert frames.without_frame(corrected, VIDEO, 300) is corrected
    tracks = frames.following_instances(project.tracks[VIDEO], {300: frames.frames_of(corrected, VIDEO)[300]})
    assert tracks.at(300)["2"].tolist() == [[205, 1, 1], [200, 40, 0.75]]


def test_a_swap_takes_the_later_labels_along():
    project = tracked(labelled(0, "1", 100), labelled(400, "1", 100), labelled(400, "2", 200))
    swapped = frames.swap_tracks(project, VIDEO, "1", "2", 300)
    assert labels(swapped) == {(0, "1"): 100, (400, "2"): 100, (400, "1"): 200}
    assert [places(swapped.tracks[VIDEO])[frame]["1"] for frame in (299, 300)] == [100, 200]


def test_numbered_labels_take_their_track_s_name():
    project = tracked(
        labelled(0, "", 100), labelled(9, "1", 200), labelled(9, "2", 100), labelled(20, "1", 900)
    )
    agreed = agree_names(project, VIDEO)
    assert labels(agreed) == {(0, "1"): 100, (9, "1"): 100, (9, "2"): 200, (20, "3"): 900}
    assert places(agreed.tracks[VIDEO])[20] == {"1": 100, "2": 200, "3": 900}


@pytest.mark.parametrize(("left", "right"), [("1", "2"), ("2", "1"), ("2", "7"), ("7", "1")])
def test_new_tracks_take_the_numbers_that_most_of_their_labels_have(left, right):
    careful = [labelled(frame, name, x) for frame in (9, 400) for name, x in ((left, 100), (right, 200))]
    project = tracked(labelled(0, left, 200), *careful)
    agreed = agree_names(project, VIDEO, is_new=True)
    assert labels(agreed) == {**labels(tracked(*careful)), (0, right): 200}
    assert [places(agreed.tracks[VIDEO])[frame] for frame in (1, 599)] == [{left: 100, right: 200}] * 2


def test_tracks_take_the_names_that_are_identities():
    agreed = agree_names(tracked(labelled(50, "male", 200), labelled(400, "male", 100)), VIDEO)
    assert labels(agreed) == {(50, "male"): 200, (400, "male"): 100}
    assert [places(agreed.tracks[VIDEO])[frame]["male"] for frame in (0, 399, 400)] == [200, 200, 100]


@pytest.mark.parametrize("prefer_incoming", [False, True])
def test_imported_predictions_become_tracks_beside_the_project_s(prefer_incoming):
    predicted = [
        Instance(InstanceKey(frame_key(VIDEO, frame), "1"), {"tail": Keypoint(7, 40, True, 0.5)})
        for frame in (599, 600)
    ]
    incoming = Project({each.key: each for each in (*predicted, labelled(700, "1", 9))}, names=NAMES)
    rules = Rules(prefer_incoming, suggest_predictions=True)
    merged = finish(merge_steps(tracked(labelled(0, "1", 100)), incoming, rules)).project
    assert list(frames.frames_of(merged, VIDEO)) == [0, 700]
    tails = merged.tracks[VIDEO].poses("1", 598, 601)[:, 1, 0].tolist()
    assert tails == [100, 7 if prefer_incoming else 100, 7]


@pytest.mark.parametrize(
    ("earlier", "start", "expected"),
    [
        pytest.param(["12", "12", "21", "21"], 0, ["12", "12", "21", "21"], id="a swap holds"),
        pytest.param(["m2", "m2", "m2", "m2"], 2, ["m2", "m2", "m2", "m2"], id="a name holds"),
        pytest.param(["12", "1-", "13", "13"], 0, ["12", "12", "12", "12"], id="a broken track is joined"),
        pytest.param(["12", "1-", "1f", "1f"], 0, ["12", "12", "1f", "1f"], id="but not to a named one"),
        pytest.param([None, None, "21", "21"], 0, ["21", "21", "21", "21"], id="names reach back"),
        pytest.param([None] * 4, 0, ["12"] * 4, id="nothing earlier"),
    ],
)
def test_tracking_again_keeps_who_is_who(earlier, start, expected):
    """Each text has the names of the animals at x = 0 and x = 100 in one frame."""

    def poses(names, shift=0):
        return {name: pose(x + shift) for name, x in zip(names, (0, 100), strict=True) if name != "-"}

    tracks = Tracks(NAMES).with_frames((n, poses(names)) for n, names in enumerate(earlier) if names)
    keeper = NameKeeper(tracks, start)
    for frame in range(start, 4):
        tracks = keeper.added(tracks, [(frame, poses(earlier[start] or "12", shift=1))])
    assert ["".join(sorted(at, key=lambda name: at[name][0, 0])) for _, at in tracks.frames()] == expected
    assert min(each[0, 0] for each in tracks.at(3).values()) == 1
