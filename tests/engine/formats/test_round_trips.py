"""What a format can hold survives writing and reading; the rest is reported."""

import random
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats_support import blank_image, key, project_of, read, said
from homolog.errors import FormatError
from homolog.formats import write_labels
from homolog.formats.registry import WRITTEN as FORMATS
from homolog.project import InstanceKey, Keypoint, Pair, Run, Scale

QUICK = settings(derandomize=True, deadline=None, max_examples=30, database=None)
NAMES = st.one_of(
    st.sampled_from(["01", "NA", "=A1", "x", "a_y", "nan", "coords", "1,5", "'", '"', "Total", "true"]),
    st.text("ab é左,;\"'=-_.#|1", min_size=1, max_size=5).map(str.strip).filter(bool),
)
# Names that are all numbers would be put in numerical order.
WORDS = st.lists(NAMES, min_size=1, max_size=5, unique=True).filter(lambda n: not all(map(str.isdigit, n)))
COORDINATES = st.floats(0, 5000) | st.integers(0, 50).map(float)
LINKS = st.tuples(*[COORDINATES, COORDINATES.map(lambda y: y + 1)] * 2)
IMAGES = ["a.png", "b 2.jpg", "翅/é.png", "=c;,.tif"]


@st.composite
def labels(draw, *, names=WORDS, instances=("",), occlusion=False, confidence=False, complete=False):
    """The names in order, and what `project_of` takes. With `complete`, the first instance has every name."""
    names = draw(names)
    point = st.tuples(
        COORDINATES,
        COORDINATES,
        st.booleans() if occlusion else st.just(True),
        st.none() | st.floats(0, 1) if confidence else st.none(),
    ).filter(lambda point: max(point[:2]) > 1e-6)  # several points at 0, 0 are placeholders
    found = {}
    for image in IMAGES[: draw(st.integers(1, 3 if complete else 4))]:
        for instance in instances[: draw(st.integers(1, len(instances)))]:
            chosen = names if complete and not found else draw(st.sets(st.sampled_from(names), min_size=1))
            found[image, instance] = {name: draw(point) for name in names if name in chosen}
    return tuple(names), found


def numbers(count):
    return [str(number + 1) for number in range(count)]


def assert_same_labels(project, expected):
    assert list(project.instances) == list(expected.instances)
    for got, wanted in zip(project.instances.values(), expected.instances.values(), strict=True):
        assert list(got.labels) == list(wanted.labels)
        assert got.points() == pytest.approx(wanted.points(), abs=1e-9)
        assert [p[2:] for p in got.labels.values()] == [p[2:] for p in wanted.labels.values()]


def round_trip(drawn, format, change=lambda project: project, **options):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = change(project_of(folder, drawn[1], names=drawn[0]))
        write_labels(project, folder / "out", format, **options)
        reading = read(folder / "out", **options)
    assert reading.format.key == format
    assert_same_labels(reading.project, project)
    assert reading.project.names == project.names
    return reading.project, project


@QUICK
@given(labels(instances=("", "=m", "2"), occlusion=True, confidence=True, complete=True))
def test_plain(drawn):
    round_trip(drawn, "csv")


@QUICK
@given(labels(instances=("", "=m", "2"), occlusion=True, confidence=True))
def test_wide(drawn):
    round_trip(drawn, "wide")


@QUICK
@given(labels(instances=("m", "", "1"), occlusion=True))
def test_coco(drawn):
    skeleton = tuple(zip(drawn[0][1:], drawn[0], strict=False))
    assert round_trip(drawn, "coco", lambda p: replace(p, skeleton=skeleton))[0].skeleton == skeleton


@QUICK
@given(labels() | labels(instances=("m2", "m1")))
def test_deeplabcut(drawn):
    round_trip(drawn, "deeplabcut")


@QUICK
@given(labels(instances=("", "0", "7"), occlusion=True, confidence=True, complete=True))
def test_labelme(drawn):
    round_trip(drawn, "labelme")


@QUICK
@given(labels(names=st.integers(1, 12).map(numbers)), NAMES, st.floats(1e-6, 10))
def test_tps(drawn, specimen, scale):

    def with_notes(project):
        instances = {
            k: replace(i, notes={"TPS ID": f"{specimen}{n}"})
            for n, (k, i) in enumerate(project.instances.items())
        }
        return replace(project, instances=instances, scales={k.image: Scale(scale) for k in instances})

    project, written = round_trip(drawn, "tps", with_notes, image_height=5000)
    assert project.scales == written.scales
    assert all(written.instances[k].notes.items() <= i.notes.items() for k, i in project.instances.items())


@QUICK
@given(labels(names=st.integers(1, 12).map(numbers), complete=True))
def test_imagej(drawn):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = project_of(folder, {f"{n}.png": points for n, points in enumerate(drawn[1].values())})
        for own in project.instances:
            blank_image(Path(own.image), 2, 2)
        write_labels(project, folder, "imagej")
        assert_same_labels(read(folder).project, project)


@QUICK
@given(
    st.lists(st.tuples(LINKS, st.booleans()).map(lambda t: (*t[0], t[1])), min_size=1, max_size=6),
    st.floats(0.1, 10),
)
def test_bigwarp(links, pixel_size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sides = {
            image: {
                f"Pt-{n}{'' if link[4] else apart}": (*link[start : start + 2], link[4])
                for n, link in enumerate(links)
            }
            for image, start, apart in (("m.png", 0, ""), ("f.png", 2, " (inactive)"))
        }
        pair = Pair(*(InstanceKey(str(folder / image)) for image in sides))
        project = project_of(folder, sides, names=(), pairs=(pair,))
        write_labels(project, folder / "a.csv", "bigwarp", pixel_size=(pixel_size, 1))
        images = [key.image for key in project.instances]
        assert_same_labels(read(folder / "a.csv", images=images, pixel_size=(pixel_size, 1)).project, project)


@QUICK
@given(st.lists(LINKS, min_size=2, max_size=6, unique=True))
def test_hugin(links):
    sides = {image: {} for image in IMAGES[:3]}
    for number, link in enumerate(links):
        first = int(number >= len(links) / 2)
        sides[IMAGES[first]][f"p{number + 1}"], sides[IMAGES[first + 1]][f"p{number + 1}"] = (
            link[:2],
            link[2:],
        )
    project, written = round_trip(((), sides), "hugin", image_width=9, image_height=8)
    a, b, c = written.instances
    assert project.pairs == (Pair(a, b), Pair(b, c)) and set(project.sizes.values()) == {(9, 8)}


LOSSES = {
    "keypoint names": "tps imagej hugin",
    "not yet placed": "csv labelme imagej bigwarp hugin",
    "tie points": "wide coco deeplabcut tps imagej",
    "names of instances": "labelme tps imagej bigwarp hugin",
    "with no labels": "csv imagej bigwarp",
    "occlu": "deeplabcut tps imagej hugin",
    "confidence": "coco deeplabcut tps imagej bigwarp hugin",
    "skeleton": "csv wide labelme deeplabcut tps imagej bigwarp hugin",
    "a pairs CSV": "csv wide coco labelme deeplabcut tps imagej",
    "test or unfinished": "bigwarp hugin",
    "in no link": "hugin",
    "suggestions": " ".join(FORMATS),
    "colours": " ".join(FORMATS),
    "training runs": " ".join(FORMATS),
}


@pytest.mark.parametrize("format", [format for format in FORMATS if format not in ("pairs", "curves")])
def test_what_is_left_out_is_said(tmp_path, format):
    a, b = key(tmp_path, "a.png", "left"), key(tmp_path, "b.png")
    project = project_of(
        tmp_path,
        {
            ("a.png", "left"): {"nose": (1, 2, False), "tail": (3, 4, True, 0.5), "p3": (5, 6)},
            "b.png": {"nose": (1, 2), "p3": (5, 6)},
            "c.png": {},
        },
        names=("nose", "tail", "ear"),
        skeleton=(("nose", "tail"),),
        pairs=(Pair(a, b, "test"),),
        colours={"nose": "#000000"},
        runs=(Run("1", "", "", {}, {}, {}, "", b""),),
    )
    suggested = replace(project.instances[b], suggestions={"tail": Keypoint(7, 8)})
    project = replace(project, instances={**project.instances, b: suggested})
    remarks = write_labels(project, tmp_path / "out", format, image_width=9, image_height=9)
    assert {loss for loss in LOSSES if said(remarks, "Left out", loss)} == {
        loss for loss, formats in LOSSES.items() if format in formats.split()
    }


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "curves"])
def test_a_garbled_file_is_read_or_explained(tmp_path, format):
    labels = {"a.png": {"1": (1.5, 2), "2": (3, 4)}} | (
        {} if format in ("imagej", "labelme") else {"b.png": {"1": (5, 6)}}
    )
    path = tmp_path / f"a{FORMATS[format].suffix}"
    options = {"image_width": 9, "image_height": 9}
    write_labels(project_of(tmp_path, labels, skeleton=(("1", "2"),)), path, format, **options)
    pieces = re.findall(r'"[^"]*"|[\w.]+|.', path.read_text(), re.DOTALL)
    junk = ["", "null", "[]", "{}", '""', "-1", "1e999", "true", ",", "\n", '"', "x", "[[1]]", "9" * 400, "="]
    chance, outcomes = random.Random(0), set()
    for _ in range(60):
        garbled = list(pieces)
        garbled[chance.randrange(len(pieces))] = chance.choice(junk)
        path.write_text("".join(garbled))
        try:
            write_labels(read(path, images=["m.png", "f.png"], **options).project, tmp_path / "b.json")
            outcomes.add("read")
        except FormatError as error:
            assert path.name in str(error)
            outcomes.add("explained")
    assert outcomes == {"read", "explained"}
