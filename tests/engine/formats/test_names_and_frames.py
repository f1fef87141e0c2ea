"""Images whose names start with a dot, and frames past the limit, in every format."""

import pytest

from formats_support import blank_image, project_of, read, rows, write
from homolog import read_labels, write_labels
from homolog.errors import FormatError
from homolog.formats.registry import WRITTEN


@pytest.mark.parametrize(
    "format", [key for key in WRITTEN if key not in ("pairs", "curves", "bigwarp", "deeplabcut-h5")]
)
def test_an_image_whose_name_starts_with_a_dot_comes_back(tmp_path, format):
    names = (".a.png", "a.png", "._b.png")
    for name in names:
        blank_image(tmp_path / name)
    project = project_of(tmp_path, {name: {"1": (n + 1, 2), "2": (9, 8)} for n, name in enumerate(names)})
    write_labels(project, tmp_path / "out", format)
    back = read_labels(
        tmp_path / "out", accept=True, images_folder=None if WRITTEN[format].is_dataset else tmp_path
    )
    found = {row[3]: row[0] for row in rows(back, tmp_path) if row[3] != 9}
    if WRITTEN[format].is_dataset:
        assert sorted(found) == [1, 2, 3] and not list((tmp_path / "out").rglob(".*"))
    else:
        assert found == dict(enumerate(names, 1))


def test_what_a_system_leaves_in_a_folder_is_passed_over(tmp_path):
    write(tmp_path / "a.csv", "image,keypoint,x,y\na.png,n,1,2\n")
    write(tmp_path / "._a.csv", "\0\5\26\7")
    write(tmp_path / ".old/a.csv", "image,keypoint,x,y\nb.png,n,1,2\n")
    reading = read(tmp_path)
    assert len(reading.project.instances) == 1 and "._a" not in " ".join(reading.remarks)


FRAMES = {
    "plain": "image,keypoint,x,y,frame\nv.mp4,n,1,2,{}\n",
    "predicted": "image,keypoint,x,y,frame,confidence\nv.mp4,n,1,2,{},0.5\n",
    "in the name": "image,keypoint,x,y\nv.mp4#{},n,1,2\n",
    "wide": "image,frame,n_x,n_y\nv.mp4,{},1,2\n",
    "curves": "image,curve,x,y,frame\nv.mp4,c,1,2,{0}\nv.mp4,c,5,6,{0}\n",
    "deeplabcut": "scorer,s,s,s\nbodyparts,n,n,n\ncoords,x,y,likelihood\n{},1,2,0.5\n",
    "imagej": " ,X,Y,Slice\n1,1,2,{}\n",
    "cvat": '<annotations><track label="n"><points frame="{}" points="1,2"/></track></annotations>',
}


@pytest.mark.parametrize("text", FRAMES.values(), ids=FRAMES)
def test_a_frame_past_the_limit_is_refused(tmp_path, text):
    video = [write(tmp_path / "v.mp4", "")]
    assert read_labels(write(tmp_path / "v.csv", text.format(10**7)), images=video).instances
    with pytest.raises(FormatError, match=r"v\.csv.*past the limit of 10,000,000"):
        read_labels(write(tmp_path / "v.csv", text.format(10**7 + 2)), images=video)


@pytest.mark.parametrize("format", ["sleap", "coco"])
def test_so_is_a_labelled_frame_of_a_pose_tool(tmp_path, format):
    write_labels(project_of(tmp_path, {"v.mp4#10000001": {"n": (1, 2)}}), tmp_path / "out", format)
    with pytest.raises(FormatError, match="past the limit"):
        read_labels(tmp_path / "out")
