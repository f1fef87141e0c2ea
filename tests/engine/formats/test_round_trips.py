"""What a format can hold survives writing and reading; the rest is reported."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from formats_support import blank_image, key, project_of, read, said
from homolog.formats import write_labels
from homolog.formats.registry import WRITTEN as FORMATS
from homolog.project import Curve, CurveDefinition, InstanceKey, Keypoint, Pair, Run, Scale

QUICK = settings(phases=[Phase.generate], derandomize=True, deadline=None, max_examples=20, database=None)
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
        assert [p[2:6] for p in got.labels.values()] == [p[2:6] for p in wanted.labels.values()]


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


@QUICK
@given(labels(instances=("m", "", "1")))
def test_sleap(drawn):
    skeleton = tuple(zip(drawn[0][1:], drawn[0], strict=False))
    assert round_trip(drawn, "sleap", lambda p: replace(p, skeleton=skeleton))[0].skeleton == skeleton


@QUICK
@given(labels(instances=("", "1", "7"), occlusion=True))
def test_cvat(drawn):
    round_trip(drawn, "cvat", image_width=9, image_height=9)


@QUICK
@given(labels(complete=True))
def test_dlib(drawn):
    whole = {
        key: {n: (round(p[0]) + 1, round(p[1])) for n, p in own.items()} for key, own in drawn[1].items()
    }
    round_trip((drawn[0], whole), "dlib")


@QUICK
@given(labels(names=st.integers(1, 12).map(numbers)))
def test_morphoj(drawn):
    round_trip(drawn, "morphoj")


@pytest.mark.parametrize("format", ["stereomorph", "yolo", "deeplabcut-project"])
@settings(QUICK, max_examples=12)
@given(drawn=labels(occlusion=False))
def test_folders_of_files(format, drawn):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = [
            {name: (1 + x / 100, 1 + y / 200) for name, (x, y, *_) in own.items()}
            for own in drawn[1].values()
        ]
        project = project_of(folder, {f"images/{n}.png": own for n, own in enumerate(small)}, names=drawn[0])
        for own in project.instances:
            blank_image(Path(own.image))
        write_labels(project, folder / "out", format)
        back = read(folder / "out").project
        assert back.names == project.names
        for got, wanted in zip(back.instances.values(), project.instances.values(), strict=True):
            assert Path(got.image).read_bytes() == Path(wanted.image).read_bytes()
            assert (Path(got.image).name, list(got.labels)) == (Path(wanted.image).name, list(wanted.labels))
            assert got.points() == pytest.approx(wanted.points(), abs=1e-6)


KEPT_BY = {
    "keypoint names": "csv wide coco labelme deeplabcut bigwarp stereomorph yolo sleap cvat dlib",
    "not yet placed": "wide coco deeplabcut tps morphoj stereomorph yolo sleap cvat",
    "tie points": "csv labelme bigwarp hugin cvat",
    "names of instances": "csv wide coco deeplabcut sleap",
    "with no labels": "wide coco labelme deeplabcut hugin sleap cvat",
    "occlu": "csv wide coco labelme bigwarp yolo cvat",
    "confidence": "csv wide labelme sleap",
    "skeleton": "coco sleap",
    "a curves CSV": "tps stereomorph",
    "scales": "tps stereomorph",
    "a pairs CSV": "bigwarp hugin",
    "suggestions": "",
    "colours": "",
    "training runs": "",
}
LOST_BY = {"test or unfinished": "bigwarp hugin", "in no link": "hugin"}


@pytest.mark.parametrize(
    "format", [format for format in FORMATS if format not in ("pairs", "curves") and "-" not in format]
)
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
        curves={"edge": CurveDefinition()},
        scales={a.image: Scale(2)},
        runs=(Run("1", "", "", {}, {}, {}, "", b""),),
    )
    suggested = replace(
        project.instances[b], suggestions={"tail": Keypoint(7, 8)}, curves={"edge": Curve(((1, 2), (3, 4)))}
    )
    project = replace(project, instances={**project.instances, b: suggested})
    remarks = write_labels(project, tmp_path / "out", format, image_width=9, image_height=9)
    assert {loss for loss in KEPT_BY | LOST_BY if said(remarks, "Left out", loss)} == {
        *(loss for loss, formats in KEPT_BY.items() if format not in formats.split()),
        *(loss for loss, formats in LOST_BY.items() if format in formats.split()),
    }
