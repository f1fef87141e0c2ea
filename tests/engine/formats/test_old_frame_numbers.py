"""What a released project holds stays on the picture that it was made on."""

import numpy as np
import pytest
import tifffile

from homolog.formats.project_file import frame_migration, load_project, save_project
from homolog.images.loading import load_image
from homolog.learning.progress import finish
from homolog.project import Project, edits, frame_key
from homolog.project.merging import Rules, merge_steps
from numbered_video_support import as_decoded, cut_at_second_keyframe, filmed, number_on, picture, rewrapped
from old_projects_support import assert_on_their_pictures, shown_under_old_numbers, write_old_project

VIDEOS = {
    "rewrapped": lambda folder: rewrapped(folder / "a.mp4"),
    "rewrapped, with open groups": lambda folder: rewrapped(folder / "a.mkv", "open-gop.h264"),
    "cut": lambda folder: cut_at_second_keyframe(folder / "a.mts", "mpeg2.mpg"),
    "sound": lambda folder: filmed(folder / "a.mp4"),
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", VIDEOS)
def test_labels_and_tracks_stay_on_their_pictures_and_move_only_once(tmp_path, kind, version):
    video = VIDEOS[kind](tmp_path)
    shown = shown_under_old_numbers(video)
    assert (kind == "sound") == (list(shown) == list(range(len(shown))))
    labelled = {frame: shown[frame] for frame in (2, 3, 4, 21, 22, 41)}
    tracked = {frame: shown[frame] for frame in range(3, 38)} if version == 2 else {}
    path = write_old_project(tmp_path / "a.homolog", video.name, labelled, tracked, version)
    for _ in range(2):
        project = load_project(path)
        assert_on_their_pictures(project, len(labelled), len(tracked))
        save_project(project, path)


def test_a_cut_avi_was_numbered_one_way_in_tracking_and_another_after_a_seek(tmp_path):
    video = cut_at_second_keyframe(tmp_path / "a.avi", "mpeg4.avi")
    shown = as_decoded(video)
    labelled = {5: shown[5], 42: shown[40]}  # its first two B-frames give no picture
    path = write_old_project(tmp_path / "a.homolog", video.name, labelled, dict(enumerate(shown)))
    assert_on_their_pictures(load_project(path), 2, len(shown))


def test_a_video_that_is_missing_is_renumbered_when_it_is_back_though_the_project_was_saved(tmp_path):
    video = rewrapped(tmp_path / "away.mp4")
    shown = shown_under_old_numbers(video)
    path = write_old_project(tmp_path / "a.homolog", "a.mp4", {n: shown[n] for n in range(6)}, shown)
    save_project(load_project(path), path)
    video.rename(tmp_path / "a.mp4")
    assert_on_their_pictures(load_project(path), 6, len(shown))


@pytest.mark.parametrize("kind", ["h264.mp4", "no-b-frames.mp4", "h264.avi"])
def test_a_sound_video_is_not_decoded_for_it(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(frame_migration, "decode", None)
    frames = {frame: frame for frame in range(60)}
    path = write_old_project(tmp_path / "a.homolog", filmed(tmp_path / kind, kind).name, {50: 50}, frames)
    assert_on_their_pictures(load_project(path), 1, 60)


def test_labels_on_a_time_series_stay_on_its_first_page_also_once_it_is_a_video(tmp_path):
    tifffile.imwrite(stack := tmp_path / "a.tif", np.array([picture(n) for n in range(9, 14)]))
    project = load_project(write_old_project(tmp_path / "a.homolog", "a.tif", {None: 9}))
    assert [number_on(load_image(key.image)) for key in project.instances] == [9]
    incoming = edits.add_images(Project(), [frame_key(stack, 3)])
    merged = finish(merge_steps(project, incoming, Rules())).project
    assert [key.image for key in merged.instances] == [frame_key(stack, 0), frame_key(stack, 3)]
    assert_on_their_pictures(merged, 1, 0)
