"""Images that were resized, or that are named in two ways."""

import os
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from homolog.formats.common.findings import size_if_readable
from homolog.formats.project_file import ProjectWriter, load_project
from homolog.images.loading import load_image, write_image
from homolog.learning.progress import finish
from homolog.project import Curve, Instance, InstanceKey, Keypoint, Project, Scale, edits
from homolog.project.merging import Rules, merge_steps
from homolog.project.resizing import describe_resized, keep_labels, rescale, resized_images


def labelled(image, name="dot"):
    key = InstanceKey(str(image))
    instance = Instance(key, {name: Keypoint(10, 5)}, curves={"line": Curve(((0, 0), (10, 5)))})
    return Project({key: instance}, names=(name,))


@pytest.fixture
def dot(tmp_path):
    pixels = np.zeros((20, 30, 3), np.uint8)
    pixels[5, 10] = 255
    write_image(tmp_path / "Wé.png", pixels)
    return tmp_path / "Wé.png"


def test_labels_follow_an_image_that_was_enlarged(tmp_path, dot):
    writer, project = ProjectWriter(), replace(labelled(dot), scales={str(dot): Scale(3, "mm")})
    writer.save(project, tmp_path / "a.homolog")
    assert not resized_images(load_project(tmp_path / "a.homolog"), size_if_readable)
    write_image(dot, load_image(dot).repeat(3, 0).repeat(3, 1))
    writer.save(project, tmp_path / "a.homolog")  # a later autosave must not hide it

    opened = load_project(tmp_path / "a.homolog")
    resized = resized_images(opened, size_if_readable)
    assert describe_resized(resized).endswith("Wé.png (labelled at 30 × 20, now 90 × 60).")
    mended = rescale(opened, resized)
    [instance] = mended.instances.values()
    y, x = np.argwhere(load_image(dot)[..., 0]).mean(axis=0)
    assert instance.labels["dot"][:2] == instance.curves["line"].points[1] == (x, y)
    assert mended.scale(str(dot)) == Scale(1, "mm")
    assert not resized_images(mended, size_if_readable)
    assert not resized_images(keep_labels(opened, resized), size_if_readable)


def test_a_crop_is_not_passed_off_as_a_resize(dot):
    project = replace(labelled(dot), sizes={str(dot): (30, 40)})
    assert "cannot mend a crop" in describe_resized(resized_images(project, size_if_readable))


@pytest.mark.parametrize("spelling", ["wÉ.PNG", unicodedata.normalize("NFD", "Wé.png")])
@pytest.mark.parametrize("disk_ignores_it", [True, False])
def test_two_spellings_are_one_image_where_the_disk_says_so(dot, spelling, disk_ignores_it):
    other = dot.with_name(spelling)
    if other.exists():
        disk_ignores_it = True
    elif disk_ignores_it:
        os.link(dot, other)
    else:
        other.write_bytes(dot.read_bytes())
    expected = [str(dot)] if disk_ignores_it else [str(dot), str(other)]
    assert edits.add_images(Project(), [dot, other]).files() == expected
    assert edits.add_images(labelled(dot), [other]).files() == expected
    merged = finish(merge_steps(labelled(dot), labelled(other, "tip"), Rules())).project
    assert merged.files() == expected
    assert sum(len(instance.labels) for instance in merged.instances.values()) == 2
