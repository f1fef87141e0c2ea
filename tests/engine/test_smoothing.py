"""Tracks that are ready to analyse, and how far they went."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import savgol_filter

import homolog
from homolog.errors import InputError, SaveError
from homolog.learning.progress import finish
from homolog.project import InstanceKey, Keypoint, Project, Smoothing, Tracks, edits, frame_key, frames, study
from homolog.project.smoothing import series_of, with_smoothed_tracks
from homolog.project.travel import travel_of

FRAMES = 600
TIMES = np.arange(FRAMES) / 30
CIRCLE = 300 + 200 * np.c_[np.cos(TIMES / 2), np.sin(TIMES / 2)]


def tracked(video, heads, jitter=0.0, animals=("1",)):
    """An animal whose tail is 100 px from its head. `heads` may have a column of confidences."""
    heads = np.c_[heads, np.full(len(heads), 0.9)][:, :3]
    poses = np.stack([heads, heads + np.array([100, 0, 0])], axis=1)
    poses[..., :2] += np.random.default_rng(0).normal(0, jitter, (len(poses), 2, 2))
    found = (
        (n, {name: pose + np.array([0, 50 * k, 0]) for k, name in enumerate(animals)})
        for n, pose in enumerate(poses)
    )
    project = edits.add_images(Project(names=("head", "tail")), [video])
    return frames.with_tracks(project, str(video), Tracks(project.names).with_frames(found))


def heads_of(project, **settings):
    [tracks] = finish(with_smoothed_tracks(project, Smoothing(**settings))).tracks.values()
    return tracks.poses("1", 0, FRAMES)[:, 0]


def travel(project):
    return travel_of(series_of(project, project.files()[0], "1"), 0, Smoothing(), TIMES)


@pytest.fixture
def video(tmp_path):
    return tmp_path / "mouse.mp4"


def test_each_stretch_is_smoothed_by_itself_as_scipy_does(video):
    heads = CIRCLE.copy()
    heads[100:120] = heads[123:140] = np.nan
    project = tracked(video, heads, jitter=0.5)
    raw, smooth = project.tracks[str(video)].poses("1", 0, FRAMES)[:, 0], heads_of(project, window=9)
    for stretch in (np.s_[:100], np.s_[140:]):
        assert smooth[stretch, :2] == pytest.approx(savgol_filter(raw[stretch, :2], 9, 2, axis=0), abs=1e-3)
    np.testing.assert_array_equal(smooth[100:140, :2], raw[100:140, :2])


def test_doubtful_points_and_spikes_go_and_only_short_gaps_are_filled(video):
    heads = np.c_[CIRCLE, np.full(FRAMES, 0.9)]
    heads[:2, 2] = heads[50:55, 2] = heads[80:86, 2] = 0.29
    heads[50:55, :2] = 0
    heads[200:202, 0] += 60
    smooth = heads_of(tracked(video, heads))
    assert np.flatnonzero(np.isnan(smooth[:, 0])).tolist() == [0, 1, *range(80, 86)]
    assert np.flatnonzero(smooth[:, 2] == 0).tolist() == [*range(50, 55), 200, 201]
    assert np.nanmax(np.abs(smooth[:, :2] - CIRCLE)) < 0.5
    untouched = heads_of(tracked(video, heads), cut_off=0, longest_gap=0, window=1)
    assert untouched == pytest.approx(heads)


def test_labels_never_move_and_the_table_marks_what_was_filled(video, tmp_path):
    heads = np.c_[CIRCLE, np.full(FRAMES, 0.9)]
    heads[20, 2] = 0.1
    project = frames.with_frames(tracked(video, heads, jitter=1), str(video), [10, 30])
    corrected, finished = (InstanceKey(frame_key(video, frame), "1") for frame in (10, 30))
    project = edits.set_label(project, corrected, "head", Keypoint(7.123456, 9))
    headless = replace(project.instances[finished], labels={"tail": Keypoint(5, 6)}, suggestions={})
    project = replace(project, instances={**project.instances, finished: headless})
    homolog.write_labels(
        finish(with_smoothed_tracks(project, Smoothing())), tmp_path / "a.csv", predictions=True
    )
    with open(tmp_path / "a.csv", encoding="utf-8-sig") as file:
        rows = {(int(row["frame"]), row["keypoint"]): row for row in csv.DictReader(file)}
    assert [rows[10, "head"][each] for each in ("x", "y", "origin")] == ["7.123456", "9", "corrected"]
    assert (rows[30, "tail"]["x"], (30, "head") in rows) == ("5", False)
    assert [key for key, row in rows.items() if row["filled"] == "1"] == [(20, "head"), (20, "tail")]
    [back] = homolog.read_labels(tmp_path / "a.csv").tracks.values()
    assert back.at(20)["1"][:, 2].tolist() == [0, 0]
    tails = savgol_filter(project.tracks[str(video)].poses("1", 0, 20)[:, 1, 0], 5, 2)
    assert float(rows[10, "tail"]["x"]) == pytest.approx(tails[10], abs=2e-3)


@pytest.mark.parametrize("jitter", [0.3, 1, 3])
def test_distance_and_speed_do_not_sum_jitter(video, jitter):
    assert travel(tracked(video, np.full((FRAMES, 2), 50.0), jitter))[1:] == (0, 0)
    assert travel(tracked(video, CIRCLE, jitter))[1:] == pytest.approx((100 * TIMES[-1], 100), rel=0.02)
    creeping = np.c_[np.arange(FRAMES) / 4, np.zeros(FRAMES)]
    assert travel(tracked(video, creeping, jitter)).distance == pytest.approx(150, rel=0.1)


def test_nothing_is_counted_across_a_long_gap(video):
    heads = np.c_[3.0 * np.arange(FRAMES), 4.0 * np.arange(FRAMES)]
    heads[100:501] = np.nan
    assert travel(tracked(video, heads))[1:] == pytest.approx((5 * (99 + 98), 150))


@pytest.mark.parametrize("wrong", [{"cut_off": 1.5}, {"cut_off": np.nan}, {"longest_gap": -1}, {"window": 4}])
def test_settings_that_mean_nothing_are_refused(wrong):
    with pytest.raises(InputError, match=str(*wrong.values())):
        study.check_smoothing(Smoothing(**wrong))


def test_still_images_are_refused_as_h5(tmp_path):
    with pytest.raises(SaveError, match="Write a CSV file"):
        homolog.write_labels(edits.add_images(Project(), [tmp_path / "a.png"]), tmp_path / "a.h5")


@pytest.mark.parametrize("animals", [("1",), ("1", "Zoë")])
class TestH5:
    @pytest.fixture
    def project(self, video, tmp_path, animals):
        heads = CIRCLE[:9].copy()
        heads[[0, 4, 8]] = np.nan
        project = tracked(video, heads, animals=animals)
        homolog.write_labels(project, tmp_path / "mouse.h5")
        return project

    def test_homolog_reads_it_back(self, project, video, tmp_path, animals):
        [back] = homolog.read_labels(tmp_path / "mouse.h5", images=[video]).tracks.values()
        expected = project.tracks[str(video)].poses(animals[-1], 1, 8)[:3]
        np.testing.assert_allclose(back.poses(animals[-1], 1, 4), expected, atol=1e-3)

    @pytest.mark.filterwarnings("ignore:.*pickl")
    def test_pandas_reads_what_deeplabcut_would_have_written(self, project, video, tmp_path, animals):
        pytest.importorskip("tables", reason="pandas reads HDF5 with PyTables")
        import pandas as pd

        levels = {"scorer": ["homolog"], "individuals": animals, "bodyparts": ["head", "tail"]}
        levels = {name: each for name, each in levels.items() if name != "individuals" or animals[1:]}
        columns = pd.MultiIndex.from_product(
            [*levels.values(), ["x", "y", "likelihood"]], names=[*levels, "coords"]
        )
        poses = np.stack([project.tracks[str(video)].poses(each, 0, 9) for each in animals], axis=1)
        poses[np.isnan(poses[..., 0])] = np.nan
        expected = pd.DataFrame(poses.reshape(9, -1).astype(float), columns=columns)
        pd.testing.assert_frame_equal(pd.read_hdf(tmp_path / "mouse.h5"), expected, atol=1e-3)
        part = pd.read_hdf(tmp_path / "mouse.h5", "df_with_missing", where="index > 6")
        assert part.index.tolist() == [7, 8]
