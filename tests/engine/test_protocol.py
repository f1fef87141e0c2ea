"""The landmark protocol: its examples, its exports, and its way into a model's file."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import homolog
from homolog.learning.progress import finish
from homolog.project import Curve, CurveDefinition, Instance, InstanceKey, Keypoint, LandmarkGuide, Project
from homolog.project.protocol import protocol_of, set_definition, with_examples, with_protocol
from homolog.reports.protocol import write_protocol_page, write_protocol_table
from homolog.reports.protocol_pictures import example_steps, numbered_figure

SPOTS = {"tip": (700, 101), "base": (3, 496), "notch": (350, 300)}


@pytest.fixture
def project(tmp_path):
    """A red square lies on each landmark."""
    pixels = np.zeros((500, 800, 3), np.uint8)
    for x, y in SPOTS.values():
        pixels[y - 2 : y + 3, x - 2 : x + 3, 0] = 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    labels = {name: Keypoint(*spot) for name, spot in SPOTS.items()}
    each = Instance(
        InstanceKey(str(tmp_path / "a.png")), labels, curves={"vein": Curve(((99, 50), (400, 90)))}
    )
    return Project({each.key: each}, names=(*SPOTS, "spur"), curves={"vein": CurveDefinition()})


def specimen(project):
    return next(iter(project.instances.values()))


def test_an_example_has_its_landmark_at_its_spot(project):
    examples = finish(example_steps(project, specimen(project), [*project.names, "vein"]))
    assert list(examples) == [*SPOTS, "vein"] and examples["vein"].spot is None
    for name in SPOTS:
        pixels = np.asarray(Image.open(io.BytesIO(examples[name].picture)), int)
        rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 1] > 100)
        assert (columns.mean(), rows.mean()) == pytest.approx(examples[name].spot, abs=0.6)


def test_the_figure_marks_each_landmark_where_it_is(project):
    pixels = np.asarray(numbered_figure(project, specimen(project), 1600))
    assert pixels.shape == (1000, 1600, 3)
    assert all(pixels[2 * y, 2 * x].min() > 240 for x, y in SPOTS.values())
    assert pixels[124, 380].tolist() == pytest.approx([240, 228, 66], abs=25)


def test_the_page_and_the_table_number_as_the_exports_do_and_keep_text_as_text(project, tmp_path):
    project = with_examples(project, finish(example_steps(project, specimen(project), ["tip"])))
    project = set_definition(set_definition(project, "tip", "<b>far</b>"), "vein", "=longest")
    assert "lacks them: 4" in write_protocol_page(tmp_path / "p.html", project, specimen(project))
    page = (tmp_path / "p.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;far" in page and page.count("data:image/jpeg") == 2
    write_protocol_table(tmp_path / "p.csv", project)
    lines = (tmp_path / "p.csv").read_text().splitlines()
    assert lines[1:] == ["1,tip,<b>far</b>", "2,base,", "3,notch,", "4,spur,", "C1,vein,'=longest"]


def test_a_model_file_carries_the_protocol_and_fills_only_gaps(project, leaf_model, tmp_path):
    guides = {"tip": LandmarkGuide("Theirs", b"\xff\x00", (1.5, 2)), "a/b": LandmarkGuide("Bare")}
    replace(leaf_model, guides=guides).save(tmp_path / "m.npz")
    assert homolog.load_model(tmp_path / "m.npz").guides == guides
    project = with_protocol(set_definition(project, "tip", "Ours"), guides)
    assert protocol_of(project) == {"tip": replace(guides["tip"], definition="Ours")}
    assert with_protocol(project, guides) is project
