import json

import numpy as np
import pytest

import homolog
from homolog.cli import main
from homolog.errors import FormatError, SaveError
from homolog.formats import geojson, read_points
from homolog.geometry.warp import Warp, fit_warp
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Project
from homolog.reports.carried import Drawings
from series_support import in_block, misses, write_sections

OUTLINE = [[40, 40], [200, 40], [200, 200], [40, 200], [40, 40]]
HOLE = [[90, 90], [90, 130], [130, 110], [90, 90]]
TUMOUR = {
    "type": "Feature",
    "id": "f1",
    "geometry": {"type": "Polygon", "coordinates": [OUTLINE, HOLE], "isEllipse": True, "plane": {"z": 2}},
    "nucleusGeometry": {"type": "Polygon", "coordinates": [HOLE]},
    "properties": {"classification": {"name": "Tumör", "color": [200, 0, 0]}, "measurements": {"Area": 7}},
}
DOUBLED = Warp(np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]), np.zeros(2), 240)  # about the corner


def carried(tmp_path, content, warp, name="out.geojson"):
    (tmp_path / "in.geojson").write_text(content if isinstance(content, str) else json.dumps(content))
    finish(Drawings.read(tmp_path / "in.geojson", "a.png").write_steps(tmp_path / name, [warp], "b.png"))
    return json.loads((tmp_path / name).read_text())["features"] if name.endswith("json") else None


def test_only_the_positions_change_and_they_count_from_the_corner(tmp_path):
    [feature] = carried(tmp_path, [TUMOUR], DOUBLED)
    assert (feature["id"], feature["properties"]) == ("f1", TUMOUR["properties"])
    outline, hole = ((2 * np.array(ring)).tolist() for ring in (OUTLINE, HOLE))
    assert feature["geometry"] == {"type": "Polygon", "coordinates": [outline, hole], "plane": {"z": 2}}
    assert feature["nucleusGeometry"]["coordinates"] == [hole]


def test_a_long_edge_bends(tmp_path):
    grid = np.mgrid[0:241:20, 0:241:20].reshape(2, -1).T.astype(float)
    [feature] = carried(tmp_path, TUMOUR, fit_warp(grid, in_block(1, grid)))
    outline = np.array(feature["geometry"]["coordinates"][0]) - 0.5
    edge = in_block(1, np.c_[np.linspace(40, 200, 50), np.full(50, 40)] - 0.5)
    assert np.linalg.norm(edge[:, None] - outline, axis=2).min(axis=1).max() < 1.2
    assert (outline[0] == outline[-1]).all()


def test_a_project_s_annotations_give_their_features_back(tmp_path):
    line = {"type": "MultiLineString", "coordinates": [OUTLINE[:2], HOLE[:3]]}
    features = [
        TUMOUR,
        TUMOUR | {"geometry": line},
        TUMOUR | {"geometry": {"type": "Point", "coordinates": [3, 4]}},
    ]
    named = Drawings("", features).annotations(["Tumör"])
    assert len(named) == 3 and "Tumör" not in named
    assert Drawings.of(Instance(InstanceKey("a"), annotations=named)).features == features
    assert geojson.colour_of(TUMOUR) == (200, 0, 0)


@pytest.mark.parametrize(
    ("geometry", "cause"),
    [
        ({"type": "Polygon", "coordinates": OUTLINE}, "40 is not a position"),
        ({"type": "Polygon", "coordinates": [OUTLINE[:2]]}, "an outline needs 3 points"),
        ({"type": "Point", "coordinates": [1, float("nan")]}, r"\[1, NaN\] is not a position"),
        ({"type": "Circle", "coordinates": [1, 2]}, "“Circle” is not a type"),
        ({"type": "LineString"}, "its “coordinates” are missing"),
    ],
)
def test_a_bad_feature_is_named(tmp_path, geometry, cause):
    with pytest.raises(FormatError, match=rf"in\.geojson, feature 2 \(“Tumör”\): {cause}"):
        carried(tmp_path, [TUMOUR, TUMOUR | {"geometry": geometry}], DOUBLED)
    assert not (tmp_path / "out.geojson").exists()


def test_a_measurement_that_is_no_number_does_not_stop_a_project_from_being_saved(tmp_path):
    key = InstanceKey(str(tmp_path / "a.png"))
    named = Drawings("", [TUMOUR | {"properties": {"measurements": {"Mean": float("nan")}}}]).annotations()
    homolog.write_labels(Project({key: Instance(key, annotations=named)}), tmp_path / "p.homolog")
    [kept] = homolog.read_labels(tmp_path / "p.homolog").instances[key].annotations.values()
    assert kept.parts == named["areas"].parts and "Mean" in kept.properties["properties"]["measurements"]


def test_what_a_table_cannot_hold_is_refused_and_broken_json_is_located(tmp_path):
    with pytest.raises(SaveError, match="cannot hold the regions"):
        carried(tmp_path, TUMOUR, DOUBLED, "out.csv")
    with pytest.raises(FormatError, match="line 2"):
        carried(tmp_path, '{"type": "FeatureCollection",\n "features": [}', DOUBLED)


def test_the_command_carries_both_ways_and_marks_points_as_unchecked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = map(str, write_sections(tmp_path, [(0,), (0,)]))
    (tmp_path / "cells.csv").write_text("keypoint;x;y\ncell;60;70\ncell;150;120\n")
    (tmp_path / "in.geojson").write_text(json.dumps(TUMOUR))
    assert (
        main(["register", a, b, "--carry", "cells.csv", "out.csv", "--carry-back", "in.geojson", "o.geojson"])
        == 0
    )
    assert misses(0, [[60, 70], [150, 120]], 1, read_points("out.csv", b)[1]).max() < 0.4
    assert not any(each.labels for each in homolog.read_labels("out.csv").instances.values())
    [feature] = json.loads((tmp_path / "o.geojson").read_text())["features"]
    assert misses(1, [[89.5, 89.5]], 0, np.array(feature["geometry"]["coordinates"][1][:1]) - 0.5) < 0.4
