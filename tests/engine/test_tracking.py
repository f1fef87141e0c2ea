from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import homolog
from homolog.errors import HomologError, SaveError
from homolog.geometry.positions import as_points
from homolog.images.video import frame_times, probe, read_frame
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.project import InstanceKey, Keypoint, Tracks, edits, frame_key, frames
from homolog.reports.video import write_drawn_video
from homolog.sample.beetles import NAMES
from homolog.tasks.tracking import place_all, pose_array, track
from homolog.tasks.tracking.corrections import carry_labels, with_carried
from homolog.tasks.tracking.picking import pick_frames
from homolog.training.updating import update_steps
from video_support import ARENA, FRAMES, beetles, true_tracks, who


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project, model = beetles(tmp_path_factory.getbasetemp())
    return project, model.placer, project.files()[0]


def filmed(path, pictures):
    finish(write_video(path, ((number / 25, picture) for number, picture in enumerate(pictures)), 25))
    return path


def test_every_object_is_found_once(trained):
    _, placer, _ = trained
    crowd = replace(ARENA, beetles=4, width=400, seed=5)
    found = place_all(placer, crowd.picture(0))
    assert sorted(who(each, crowd.keypoints(0)) for each in found) == [0, 1, 2, 3]
    sureness = [each.confidence.sum() for each in found]
    assert sureness == sorted(sureness, reverse=True)


def test_an_image_with_none_gives_none(trained):
    assert place_all(trained[1], replace(ARENA, beetles=0, seed=8).picture(0)) == []


@pytest.mark.parametrize("labelled", [NAMES, NAMES[:1]])
def test_a_labelled_object_is_not_found_again(trained, labelled):
    known = {name: ARENA.labels(30)["1"][name][:2] for name in labelled}
    found = place_all(trained[1], ARENA.picture(30), known=[known])
    assert [who(each, ARENA.keypoints(30)) for each in found] == [1]


def test_names_hold_through_a_crossing(trained, tmp_path):
    arena, span = replace(ARENA, beetles=3, width=420, height=266), range(94, 140, 3)
    assert min(abs(np.diff(arena.keypoints(frame)[1:, 1]))[0] for frame in span) < 0.1 * arena.length
    found = list(track(trained[1], filmed(tmp_path / "a.mp4", map(arena.picture, span)), animals=3))
    first, last = ({n: who(p, arena.keypoints(span[at])) for n, p in found[at][1].items()} for at in (0, -1))
    assert sorted(first.values()) == [0, 1, 2]
    assert last == first
    assert {name for _, each in found for name in each} == first.keys()


def test_names_hold_through_an_absence_and_a_newcomer_gets_its_own(trained, tmp_path):
    shown = [(1, 0), (1, 1), (0, 0), (0, 0), *((2, frame) for frame in range(30, 40))]
    pictures = (replace(ARENA, beetles=count).picture(frame) for count, frame in shown)
    found = dict(track(trained[1], filmed(tmp_path / "a.mp4", pictures)))
    assert (list(found[1]), found[2]) == (["1"], {})
    assert {name: who(each, ARENA.keypoints(39)) for name, each in found[13].items()} == {"1": 0, "2": 1}


def test_the_count_is_the_fullest_frame_s_and_a_further_animal_is_told(
    trained, tmp_path, caplog, tmp_path_factory
):
    crowd, model = replace(ARENA, beetles=3, width=400, seed=5), beetles(tmp_path_factory.getbasetemp())[1]
    video = filmed(tmp_path / "a.mp4", [crowd.picture(0)] * 20)
    tracker = model.track(video)
    assert {tuple(each) for _, each in tracker} == {("1", "2")}
    assert tracker.left_out == (3, 0, 20) and "animals=3" in caplog.text
    tracker = model.track(video, animals="any")
    assert {tuple(each) for _, each in tracker} == {("1", "2", "3")} and tracker.left_out is None


def test_only_animals_in_the_region_are_tracked(trained):
    x, y = as_points(ARENA.keypoints(0))[1].mean(axis=0)
    for frame, found in track(trained[1], trained[2], 0, 3, region=(x - 35, y - 35, x + 35, y + 35)):
        assert [who(each, ARENA.keypoints(frame)) for each in found.values()] == [1]


def test_the_results_are_the_same_on_any_number_of_cores(trained, monkeypatch):
    runs = []
    for cores in (1, 2):
        monkeypatch.setattr("homolog.tasks.tracking.following.thread_limit", partial(int, cores))
        runs.append(
            [list(map(pose_array, each.values())) for _, each in track(trained[1], trained[2], 20, 24)]
        )
    assert np.shape(runs)[:3] == (2, 4, 2)
    np.testing.assert_equal(*runs)


def test_an_animal_that_was_taken_over_back_to_front_is_turned_round_from_the_start(trained):
    _, placer, video = trained
    truth = true_tracks().at(10)
    reversed_pose = truth["1"].copy()
    reversed_pose[:, :2] = (
        2 * as_points(np.array(placer.body(placer.pose_of(ARENA.keypoints(10)[0])).centre))
        - truth["1"][:, :2]
    )
    earlier = Tracks(NAMES).with_frames([(10, truth | {"1": reversed_pose})])
    for frame, found in track(placer, video, 10, 16, continuing=earlier):
        assert {name: who(each, ARENA.keypoints(frame)) for name, each in found.items()} == {"1": 0, "2": 1}


def test_a_deleted_track_is_not_found_again_and_the_model_s_file_remembers(
    trained, tmp_path, tmp_path_factory
):
    project, model = beetles(tmp_path_factory.getbasetemp())
    # A fainter copy of the first frame lies beside the arena, as a reflection would.
    reflection = (0.6 * ARENA.picture(0) + 70).astype(np.uint8)
    video = str(filmed(tmp_path / "a.mp4", (np.hstack([ARENA.picture(n), reflection]) for n in range(4))))
    found = [
        (n, {k: pose_array(p) for k, p in each.items()}) for n, each in model.track(video, animals="any")
    ]
    project = frames.with_tracks(
        frames.with_frames(project, video, [0]), video, Tracks(NAMES).with_frames(found)
    )
    ghosts = [name for name, pose in found[0][1].items() if pose[0, 0] > ARENA.width]
    assert ghosts
    for name in ghosts:
        project = frames.remove_track(project, video, name)
    finish(update_steps(model, project)).save(tmp_path / "model.npz")
    for frame, each in homolog.load_model(tmp_path / "model.npz").track(video, animals="any"):
        assert [who(placed, ARENA.keypoints(frame)) for placed in each.values()] in ([0, 1], [1, 0])


def test_a_calm_animal_is_followed_with_fewer_looks_and_a_jerk_is_not_smoothed_away(
    trained, tmp_path, monkeypatch
):
    one, looks, place_from = replace(ARENA, beetles=1), [], type(trained[1]).place_from
    shifts = [0, 1, 2, 3, 4, 5, 6, 7, 8, 13, 10, 11, 12, 13, 14, 15, 16, 17]
    video = filmed(tmp_path / "a.mp4", (np.roll(one.picture(0), shift, axis=0) for shift in shifts))
    monkeypatch.setattr(
        type(trained[1]), "place_from", lambda *a, **k: looks.append(a[1]) or place_from(*a, **k)
    )
    found = np.array([each["1"].points for _, each in track(trained[1], video, animals=1)])
    moves = np.median(found - found[0], axis=1)
    np.testing.assert_allclose(moves, np.c_[np.zeros(len(shifts)), shifts], atol=1)
    assert len(set(looks)) <= 10


def test_a_tight_tolerance_lowers_the_confidence_and_loses_no_animal(trained):
    placer, recipe = trained[1], trained[1].recipe
    recipe = replace(recipe, decoding=replace(recipe.decoding, tolerance_px=0.05))
    strict = place_all(replace(placer, localiser=replace(placer.localiser, recipe=recipe)), ARENA.picture(30))
    assert len(strict) == 2 and max(each.confidence.mean() for each in strict) < 0.2


def test_labels_hold_and_earlier_names_are_kept(trained):
    _, placer, video = trained
    x, y = as_points(ARENA.keypoints(11))[1, 2] + 4
    earlier = true_tracks().swapped("2", "male", 0)
    found = dict(track(placer, video, 10, 12, labels={11: {"": {"tail": (x, y)}}}, continuing=earlier))
    assert who(found[10]["male"], ARENA.keypoints(10)) == 1
    assert found[11]["male"].points[2].tolist() == pytest.approx([x, y])


@pytest.mark.parametrize(
    "arguments",
    [
        {"start": -1},
        {"start": 0.5},
        {"stop": "end"},
        {"video": None},
        {"animals": 0},
        {"animals": "all"},
        {"animals": True},
        {"region": (900, 0, 950, 50)},
    ],
)
def test_wrong_arguments_are_refused_at_once(trained, arguments):
    with pytest.raises(HomologError):
        track(trained[1], **{"video": trained[2]} | arguments)


def test_a_correction_mends_the_same_fault_nearby_and_nothing_else(trained):
    project, _, video = trained
    truth, off = true_tracks(), np.zeros((len(NAMES), 3), np.float32)
    off[2, 0] = 12
    wrong = truth.with_frames((n, truth.at(n) | {"1": truth.at(n)["1"] + off}) for n in range(25, 36))
    project = frames.with_frames(frames.with_tracks(project, video, wrong), video, [30])
    tail = Keypoint(*truth.at(30)["1"][2, :2].tolist())
    project = edits.set_label(project, InstanceKey(frame_key(video, 30), "1"), "tail", tail)
    carried = finish(carry_labels(project, [InstanceKey(frame_key(video, 30), "1")]))
    assert {each[:3] for each in carried} == {(n, "1", "tail") for n in range(25, 36) if n != 30}
    errors = np.abs(with_carried(wrong, carried).poses("1", 0, FRAMES) - truth.poses("1", 0, FRAMES))
    assert np.delete(errors[:, 2, :2], 30, axis=0).max() < 3
    sure = with_carried(wrong, carried).poses("1", 0, FRAMES)[:, 2, 2]
    assert 0.92 > sure[31] > sure[35] > 0 and sure[36] == np.float32(0.95)
    assert not np.delete(errors, 2, axis=1).any()
    swapped = frames.with_tracks(project, video, wrong.swapped("1", "2", 33))
    carried = finish(carry_labels(swapped, [InstanceKey(frame_key(video, 30), "1")]))
    assert max(each.frame for each in carried) == 32


def test_picked_frames_cover_each_scene_however_short(tmp_path):
    scenes = [0] * 50 + [1] * 5 + [2] * 20 + [0] * 30
    video = filmed(tmp_path / "a.mp4", (np.full((32, 32, 3), 100 * scene, np.uint8) for scene in scenes))
    assert sorted(scenes[frame] for frame in finish(pick_frames({str(video): []}, 3))[str(video)]) == [
        0,
        1,
        2,
    ]
    assert sorted(scenes[frame] for frame in finish(pick_frames({str(video): [60]}, 2))[str(video)]) == [0, 1]


def test_the_drawn_video_has_the_points_and_the_timing(trained, tmp_path):
    project, _, video = trained
    tracks = Tracks(NAMES).with_frames((frame, true_tracks().at(frame)) for frame in range(10, 20))
    finish(write_drawn_video(tmp_path / "a.mp4", video, tracks, project.skeleton))
    assert probe(tmp_path / "a.mp4")[:3] == (ARENA.width, ARENA.height, 10)
    assert frame_times(tmp_path / "a.mp4") == pytest.approx(frame_times(video)[:10])
    x, y = tracks.at(15)["1"][5, :2].round().astype(int)
    red, _, blue = read_frame(tmp_path / "a.mp4", 5)[y, x].tolist()
    assert blue > red + 60
    with pytest.raises(SaveError, match="the video itself"):
        finish(write_drawn_video(video, video, tracks, ()))
    assert probe(video).frames == FRAMES
