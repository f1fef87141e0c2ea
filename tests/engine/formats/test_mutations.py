"""A garbled file of any format is read, or refused with its name and a cause. Nothing else may happen."""

import json
import random
import re
import zipfile

import pytest
from roifile import ROI_TYPE, ImagejRoi

from formats_support import blank_image, project_of, read, workbook, write
from homolog import write_labels
from homolog.errors import FormatError
from homolog.formats.registry import FORMATS
from homolog.project import Curve, CurveDefinition, Instance, Scale

JUNK = [
    "",
    "null",
    "[]",
    "{}",
    '""',
    "-1",
    "1e999",
    "true",
    ",",
    "\n",
    '"',
    "x",
    "[[1]]",
    "9" * 400,
    "=",
    "<",
    "\t",
]
POINT = {
    "id": "a",
    "original_width": 9,
    "original_height": 9,
    "value": {"x": 1, "y": 2, "keypointlabels": ["n"]},
}
SAMPLES = {
    "label-studio": json.dumps([{"data": {"image": "a.png"}, "annotations": [{"result": [POINT]}]}]),
    "pts": "version: 1\nn_points: 2\n{\n1.5 2\n3 4\n}\n",
    "napari": "index,axis-0,axis-1,label\n0.0,1.5,2,a\n1.0,3,4,b\n",
    "list": "1.5\t2\n3\t4\n",
    "yolo": "0 0.5 0.5 0.2 0.2 0.1 0.2 2 0.3 0.4 1\n",
    "deeplabcut-predictions": "scorer,s,s,s\nbodyparts,n,n,n\ncoords,x,y,likelihood\n0,1,2,0.5\n1,3,4,0.5\n",
    "cvat video": (
        '<annotations><meta><source>a.mp4</source></meta><track label="m"><skeleton frame="3" keyframe="1">'
        '<points label="n" points="1,2" outside="0"/></skeleton></track></annotations>'
    ),
    "webmorph": "2\n1\t2\n3\t4\n1\n0\n2\n0 1\n",
    "imagej stack": " ,Label,X,Y,Slice\n1,a.png,1,2,1\n2,a.png:b,3,4,2\n",
    "own titles": "row,end,file,x (px),y (px),frame\n1,stalk,a.png,1,2,0\n2,apex,a.mp4,3,4,1\n",
}
WRITTEN = [key for key, format in FORMATS.items() if format.read and format.write and key not in SAMPLES]


def sample(folder, kind):
    image, path = blank_image(folder / "a.png"), folder / "a.labels"
    (folder / "a.mp4").touch()
    project = project_of(
        folder,
        {"a.png": {"1": (1.5, 2), "2": (3, 4)}}
        | ({} if getattr(FORMATS.get(kind), "file_for_each", "") == "image" else {"b.png": {"1": (5, 6)}}),
        skeleton=(("1", "2"),),
        curves={"edge": CurveDefinition(start="1", semilandmarks=3)},
        scales={image: Scale(0.5, "mm")},
    )
    first = next(iter(project.instances.values()))
    project.instances[first.key] = Instance(
        first.key, first.labels, curves={"edge": Curve(((1.5, 2), (9, 9)))}
    )
    roi = ImagejRoi.frompoints([[1.5, 2], [3, 4]])
    roi.roitype = ROI_TYPE.POINT
    if kind in SAMPLES:
        write(path, SAMPLES[kind])
    elif kind == "roi":
        path.write_bytes(roi.tobytes())
    elif kind == "roi zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.roi", roi.tobytes())
    elif kind == "workbook":
        workbook(path, Sheet=[["image", "keypoint", "x", "y"], ["a.png", "n", 1, 2]])
    elif kind == "h5":
        write_labels(project, folder / "dlc", "deeplabcut-project", image_width=9, image_height=9)
        next(folder.rglob("*.h5")).rename(path)
    else:
        path = path.with_suffix(FORMATS[kind].suffix)
        write_labels(project, path, kind, image_width=9, image_height=9)
    return path


def garbled(data, chance, is_text):
    if is_text:
        pieces = re.findall(r'"[^"]*"|[\w.]+|.', data.decode(), re.DOTALL)
        pieces[chance.randrange(len(pieces))] = chance.choice(JUNK)
        return "".join(pieces).encode()
    changed = bytearray(data)
    changed[chance.choice([at for at, byte in enumerate(data) if byte])] = chance.randrange(256)
    return changed[: chance.choice([None, None, None, len(data) // 2])]


@pytest.mark.parametrize("kind", [*WRITTEN, *SAMPLES, "roi", "roi zip", "workbook", "h5"])
def test_a_garbled_file_is_read_or_explained(tmp_path, kind, rounds=40, seed=0):
    path = sample(tmp_path, kind)
    options = {"images": ["m.png", "f.png"]} if kind == "bigwarp" else {"image_width": 9, "image_height": 9}
    data, chance, outcomes = path.read_bytes(), random.Random(seed), set()
    is_text = b"\0" not in data
    for _ in range(rounds // 3 if data.startswith(b"\x89HDF") else rounds):  # each failure costs a process
        path.write_bytes(garbled(data, chance, is_text))
        try:
            write_labels(read(path, **options).project, tmp_path / "b.json")
            outcomes.add("read")
        except FormatError as error:
            assert path.name in str(error)
            outcomes.add("explained")
        (tmp_path / "b.json").unlink(missing_ok=True)
    assert outcomes == {"read", "explained"}
