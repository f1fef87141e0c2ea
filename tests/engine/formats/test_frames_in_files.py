"""Labels and tracks go to and from other files on the picture that they were made on."""

import shutil

import numpy as np
import pytest
import sleap_io
import tifffile

from homolog.cli import main
from homolog.formats.project_file import load_project, save_project
from homolog.images.loading import load_image, write_image
from homolog.project import Instance, InstanceKey, Keypoint, Project, Tracks, frame_key
from numbered_video_support import filmed, folder_of_frames, number_on, picture
from old_projects_support import assert_on_their_pictures

DROPPED = [*range(40), *range(50, 100)]
NOSE = sleap_io.Skeleton(["nose"])


def project_on(video, labelled, tracked):
    """Each point's x is its frame's number."""
    keys = {frame: InstanceKey(frame_key(video, frame), "1") for frame in labelled}
    instances = {key: Instance(key, {"nose": Keypoint(frame, 1)}) for frame, key in keys.items()}
    tracks = Tracks(("nose",)).with_frames((frame, {"1": np.array([[frame, 1, 0.9]])}) for frame in tracked)
    return Project(instances, names=("nose",), tracks={str(video): tracks} if tracked else {})


def exported(project, path, *flags):
    save_project(project, source := path.with_name("source.homolog"))
    assert main(["convert", str(source), str(path), *flags]) == 0
    return path


def imported(path, *flags):
    target = path.with_name("read.homolog")
    assert main(["convert", str(path), str(target), *flags]) == 0
    return load_project(target)


def saved_by_sleap(path, video, labelled, predicted=()):
    """Both have each point's x, by SLEAP's number."""
    track = sleap_io.Track("1")
    frames = [
        sleap_io.LabeledFrame(video, number, [kind.from_numpy(np.array([[x, 1.0]]), NOSE, track=track)])
        for kind, points in ((sleap_io.Instance, labelled), (sleap_io.PredictedInstance, predicted))
        for number, x in dict(points).items()
    ]
    sleap_io.save_slp(sleap_io.Labels(frames), str(path))
    return path


def assert_sleap_shows_each_on_its_picture(path, count):
    frames = sorted(sleap_io.load_slp(str(path)), key=lambda frame: -frame.frame_idx)  # so that it seeks
    assert [number_on(frame.image) for frame in frames] == [frame[0].numpy()[0, 0] for frame in frames]
    assert len(frames) == count


@pytest.mark.parametrize("kind", ["mjpeg.avi", "h264.avi", "h264.mp4"])
def test_after_dropped_frames_labels_from_sleap_land_on_their_picture(tmp_path, capsys, kind):
    video = sleap_io.load_video(str(filmed(tmp_path / kind, kind, DROPPED)))
    labelled = {number: number_on(video[number]) for number in (88, 80, 60, 44, 5)}
    assert labelled[88] != 88
    assert_on_their_pictures(imported(saved_by_sleap(tmp_path / "a.slp", video, labelled)), 5, 0)
    assert "the numbers were converted" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["mjpeg.avi", "h264.mkv"])
def test_after_dropped_frames_labels_and_tracks_go_to_sleap_and_back(tmp_path, kind):
    project = project_on(filmed(tmp_path / kind, kind, DROPPED), [5, 45, 80], range(90))
    path = exported(project, tmp_path / "a.slp", "--predictions")
    assert_sleap_shows_each_on_its_picture(path, 90)
    assert_on_their_pictures(imported(path), 3, 90)


def test_frames_that_sleap_cannot_show_are_left_out_and_counted(tmp_path, capsys):
    video = filmed(tmp_path / "a.mp4", stamps=DROPPED)
    there = sleap_io.load_video(str(video))
    shown = {number_on(there[number]) for number in reversed(range(90))}
    path = exported(project_on(video, range(90), ()), tmp_path / "a.slp")
    assert_sleap_shows_each_on_its_picture(path, len(shown))
    assert f"{90 - len(shown)} labelled and 0 tracked ones are left out" in capsys.readouterr().err


def test_predictions_that_sleap_made_in_order_land_on_their_picture(tmp_path):
    video = sleap_io.load_video(str(filmed(tmp_path / "a.avi", "mjpeg.avi", DROPPED)))
    predicted = {number: number_on(video[number]) for number in range(90)}
    assert_on_their_pictures(imported(saved_by_sleap(tmp_path / "a.slp", video, {}, predicted)), 0, 90)


def stack(path, axes=None):
    frames = np.array([picture(number) for number in range(6)])
    if axes:
        frames = frames if axes.endswith("S") else frames[..., 0]
        tifffile.imwrite(path, frames, imagej=True, metadata={"axes": axes})
    else:
        for each in frames:
            tifffile.imwrite(path, each, append=True)
    return path


SEQUENCES = {
    "pages": lambda folder: stack(folder / "larva.tif"),
    "time series": lambda folder: stack(folder / "larva.tif", "TYXS"),
    "z-stack": lambda folder: stack(folder / "larva.tif", "ZYX"),
    "folder": lambda folder: folder_of_frames(folder / "larva", 6),
}


@pytest.mark.parametrize("kind", SEQUENCES)
def test_a_stack_or_a_folder_goes_to_sleap_and_back(tmp_path, capsys, kind):
    path = exported(
        project_on(SEQUENCES[kind](tmp_path), [0, 3], range(6)), tmp_path / "a.slp", "--predictions"
    )
    said = capsys.readouterr().err
    assert "SLEAP does not open" not in said
    if kind == "z-stack":  # grey, and not square
        assert "SLEAP takes another axis" in said and len(sleap_io.load_slp(str(path)).video) != 6
    else:
        assert "SLEAP takes another axis" not in said
        assert_sleap_shows_each_on_its_picture(path, 6)
    assert_on_their_pictures(imported(path), 2, 6)


@pytest.mark.parametrize("is_there", [True, False])
def test_sleap_s_own_labels_on_a_stack_are_on_its_frames(tmp_path, is_there):
    video = sleap_io.load_video(str(tiff := stack(tmp_path / "larva.tif")))
    path = saved_by_sleap(tmp_path / "a.slp", video, {0: 0, 3: 3})
    if not is_there:
        tiff.unlink()
    assert [key.image for key in imported(path).instances] == [frame_key(tiff, 0), frame_key(tiff, 3)]


@pytest.mark.parametrize("is_film", [True, False])
def test_sleap_s_list_of_images_is_a_video_only_if_they_look_like_one(tmp_path, is_film):
    files = [str(tmp_path / f"{number}.png") for number in range(6)]
    for number, file in enumerate(files):
        write_image(file, picture(1 if is_film else 1 + number))
    path = saved_by_sleap(tmp_path / "a.slp", sleap_io.load_video(files), {4: 1})
    assert [key.image for key in imported(path).instances] == [
        frame_key(tmp_path, 4) if is_film else files[4]
    ]


@pytest.mark.parametrize(("kind", "name"), [("pages", "larvaDLC_net.csv"), ("folder", "larvaDLC_net.h5")])
def test_deeplabcut_s_predictions_find_the_stack_or_folder_of_their_name(tmp_path, kind, name):
    flags = ("--to", "deeplabcut-predictions") * name.endswith("csv")
    project = project_on(SEQUENCES[kind](tmp_path), [0], range(6))
    assert_on_their_pictures(imported(exported(project, tmp_path / name, "--predictions", *flags)), 0, 6)


@pytest.mark.parametrize("kind", SEQUENCES)
@pytest.mark.parametrize("to", ["csv", "wide"])
def test_table_keeps_the_frames_of_a_stack_or_a_folder_even_if_that_is_away(tmp_path, kind, to):
    video = SEQUENCES[kind](tmp_path)
    project = project_on(video, [0, 3], range(6) if to == "csv" else ())
    path = exported(project, tmp_path / "a.csv", "--to", to, *["--predictions"] * (to == "csv"))
    assert_on_their_pictures(imported(path), 2, 4 * (to == "csv"))
    (tmp_path / "away").mkdir()
    moved = shutil.move(video, tmp_path / "away")
    assert frame_key(video, 3) in {key.image for key in imported(path).instances}
    found = imported(path, "--images-folder", str(tmp_path / "away"))
    assert frame_key(moved, 3) in {key.image for key in found.instances}


def test_table_of_stills_that_numbers_them_as_frames_stays_one(tmp_path):
    stack(tmp_path / "t1.tif", "ZYX")
    tifffile.imwrite(tmp_path / "t2.tif", picture(2))
    rows = "".join(f"t{number}.tif,{number},nose,1,1\n" for number in (1, 2, 3))
    (path := tmp_path / "a.csv").write_text(f"image,frame,keypoint,x,y\n{rows}")
    assert [key.image for key in imported(path).instances] == [str(tmp_path / f"t{n}.tif") for n in (1, 2, 3)]


def test_imagej_s_slices_of_a_time_series_are_its_frames(tmp_path):
    stack(tmp_path / "larva.tif", "TYX")
    (path := tmp_path / "larva.csv").write_text(" ,X,Y,Slice\n1,5,5,2\n2,6,6,5\n")
    assert [number_on(load_image(key.image)) for key in imported(path).instances] == [1, 4]


def test_a_stack_s_still_among_its_frames_is_its_first(tmp_path):
    stack(tmp_path / "larva.tif")
    (path := tmp_path / "a.csv").write_text("image,keypoint,x,y\nlarva.tif,nose,0,1\nlarva.tif#3,nose,3,1\n")
    project = imported(path)
    assert all(each.track is not None for each in project.instances.values())
    assert_on_their_pictures(project, 2, 0)
