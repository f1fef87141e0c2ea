"""What the list of a study's recordings says, and the frames that are picked across them."""

import numpy as np
import pytest

from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.project import Keypoint, Project, Tracks, edits
from homolog.project.recordings import doubtful_share, with_settings
from homolog.reports.tracks import file_stems
from homolog.tasks.suggesting.objects import with_objects
from homolog.tasks.tracking.picking import pick_frames


@pytest.mark.parametrize("animals", [0, 1, 2])
def test_the_doubtful_share_is_that_of_a_count_frame_by_frame(animals):
    poses = np.random.default_rng(0).uniform(0.6, 1.1, (600, 2, 3, 3)).astype(np.float32)
    poses[::7, 0] = poses[::5, 1] = poses[::3, 0, 1] = np.nan
    tracked = [*range(10, 300), *range(400, 600)]
    tracks = Tracks(("a", "b", "c")).with_frames((n, dict(zip("12", poses[n], strict=True))) for n in tracked)
    means = [[np.nanmean(pose[:, 2]) for pose in tracks.at(n).values()] for n in tracked]
    expected = np.mean([len(each) < animals or min(each, default=1) < 0.8 for each in means])
    assert doubtful_share(tracks, animals) == pytest.approx(expected)


def test_no_two_recordings_are_exported_under_one_name(tmp_path):
    videos = [str(tmp_path / name) for name in ("d1/cam.mp4", "d2/CAM.mp4", "d2/cam.avi", "d2/m.1.mp4")]
    assert list(file_stems(videos).values()) == ["d1-cam", "d2-CAM", "d2-cam (2)", "m.1"]


def test_each_video_gets_a_frame_and_then_what_is_new_does(tmp_path):
    films = {"dull.mp4": [40] * 9, "same.mp4": [40] * 9, "varied.mp4": [40] * 3 + [130] * 3 + [220] * 3}
    for name, greys in films.items():
        pictures = [(n / 25, np.full((32, 32, 3), grey, np.uint8)) for n, grey in enumerate(greys)]
        finish(write_video(tmp_path / name, pictures, 25))
    (tmp_path / "broken.mp4").write_text("no")
    dull, same, varied, broken = (str(tmp_path / name) for name in (*films, "broken.mp4"))
    picked = finish(pick_frames({broken: [], dull: [0], same: [], varied: []}, 3))
    assert (picked.keys(), [frame // 3 for frame in picked[varied]]) == ({same, varied}, [1, 2])


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, [10, 60, 80]),
        ({"region": (50, 0, 99, 99)}, [60, 80]),
        ({"region": (50, 0, 99, 99), "animals": 1}, [60]),
    ],
)
def test_suggestions_keep_to_the_region_and_the_number(tmp_path, settings, kept):
    project = edits.add_images(Project(names=("head",)), [tmp_path / "a.mp4"])
    project = with_settings(project, project.files(), **settings)
    found = [{"head": Keypoint(x, 20, True, 0.9)} for x in (10, 60, 80)]
    project, keys = with_objects(project, list(project.instances.values()), found)
    assert sorted(project.instances[key].suggestions["head"].x for key in keys) == kept
