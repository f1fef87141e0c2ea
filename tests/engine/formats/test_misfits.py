"""Tables and arguments that could be taken otherwise than their authors meant."""

import numpy as np
import pytest

from formats_support import blank_image, read, rows, said, write
from homolog.errors import FormatError, InputError
from homolog.formats import read_labels, read_points, write_labels


@pytest.mark.parametrize(
    "text", ["specimen,landmark,x,y\na.png,1,1,2\nb.png,1,3,4\n", "frame,x,y\na.png,1,2\nb.png,3,4\n"]
)
def test_a_column_of_images_is_known_under_any_title(tmp_path, text):
    blank_image(tmp_path / "labels.png")
    project = read(write(tmp_path / "labels.csv", text)).project
    assert rows(project, tmp_path) == [("a.png", "", "1", 1, 2), ("b.png", "", "1", 3, 4)]


@pytest.mark.parametrize("titles", ["x (mm),y (mm)", "x_um,y_um"])
def test_a_unit_is_not_taken_for_a_keypoint(tmp_path, titles):
    with pytest.raises(FormatError, match=r"not in pixels.*--pixel-size"):
        read(write(tmp_path / "labels.csv", f"image,keypoint,{titles}\na.png,nose,1,2\n"))


@pytest.mark.parametrize(
    ("point", "words"), [("640,20", "outside"), ("-1,-1", "taken as absent"), ("0.3,0.9", "between 0 and 1")]
)
def test_points_that_do_not_fit_their_image_are_reported(tmp_path, point, words):
    for image in ("a.png", "b.png"):
        blank_image(tmp_path / image, 64, 48)
    text = f"image,keypoint,x,y\na.png,n,0.5,0.5\na.png,t,{point}\nb.png,n,-0.5,0\nb.png,t,64,48\n"
    assert said(read(write(tmp_path / "labels.csv", text)).remarks, words, ": 1 (a.png)")


def test_an_unlabelled_image_does_not_get_the_points_of_another(tmp_path):
    table = write(tmp_path / "labels.csv", "image,keypoint,x,y\na.png,nose,1,2\nb.png,,,\n")
    assert read_points(table, tmp_path / "a.png")[0] == ["nose"]
    assert read_points(table, tmp_path / "b.png")[0] == []


def test_points_made_for_another_image_are_used_with_a_warning(tmp_path, caplog):
    table = write(tmp_path / "labels.csv", "image,keypoint,x,y\na.png,nose,1,2\n")
    assert read_points(table, tmp_path / "b.png")[0] == ["nose"]
    assert "has the points of a.png" in caplog.text


def test_a_list_of_points_may_repeat_a_label(tmp_path):
    names, points = read_points(write(tmp_path / "cells.csv", "x,y,label\n1,2,cell\n3,4,cell\n5,6,\n"))
    assert (names, points.tolist()) == (["cell", "cell (2)", "3"], [[1, 2], [3, 4], [5, 6]])


def test_arguments_of_the_wrong_kind_get_a_message(tmp_path):
    table = write(tmp_path / "labels.csv", "image,keypoint,x,y\na.png,nose,1,2\n")
    project = read_labels(table, pixel_size=np.array([1.0, 2.0]))
    with pytest.raises(InputError, match="then the path"):
        write_labels(tmp_path / "out.csv", project)
    with pytest.raises(InputError, match="path of a CSV"):
        read_labels(table, pairs=[("a.png", "b.png")])
    with pytest.raises(InputError, match="a number"):
        read_labels(table, image_height="480")
