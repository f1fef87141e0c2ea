"""Shape analysis, scale and measurements, against closed forms and SciPy."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import minimize

import homolog
from homolog.cli import main
from homolog.errors import InputError
from homolog.geometry.curves import curve_length, points_along, project_onto
from homolog.geometry.positions import as_points, as_positions
from homolog.project import CurveDefinition, Instance, InstanceKey, Keypoint, Project, Scale
from homolog.project.curves import curve_of, reversed_curve, set_curve
from homolog.project.edits import remove_keypoint
from homolog.project.measures import add_measure, length_text, scale_of, set_scale
from homolog.reports.shapes import write_aligned, write_measurements, write_scores
from homolog.tasks.shapes import Layout, analyse_shapes
from homolog.tasks.shapes.grids import deformation_grid
from homolog.tasks.shapes.sliding import bending_energy

BASE = np.array([0, 4, 5 + 2j, 3 + 4j, 1 + 3j, -1 + 2j, 2 + 1j])


def project_of(shapes, curves=(), definition=None):
    names, instances = tuple(f"k{n}" for n in range(shapes.shape[1])), {}
    for row, shape in enumerate(shapes):
        key = InstanceKey(f"/specimens/{row}.png")
        labels = {n: Keypoint(z.real, z.imag) for n, z in zip(names, shape.tolist(), strict=True) if z == z}
        drawn = {"edge": curve_of(as_points(curves[row]))} if len(curves) else {}
        instances[key] = Instance(key, labels, curves=drawn)
    return Project(instances, names=names, curves={"edge": definition} if definition else {})


def specimens(count=12, noise=0.1):
    rng = np.random.default_rng(0)
    shapes = BASE + noise * as_positions(rng.normal(size=(count, len(BASE), 2)))
    return shapes * rng.uniform(20, 60, (count, 1)) * np.exp(6j * rng.random((count, 1))) + 500 + 400j


def arched(count=8):
    """Three landmarks, and an arch from the first to the second whose height varies."""
    along, heights = np.linspace(0, 1, 80), np.linspace(20, 45, count)[:, None]
    curves = 100 * along + 1j * heights * np.sin(np.pi * along**1.6)
    definition = CurveDefinition(start="k0", end="k1", semilandmarks=6)
    return project_of(np.tile([0, 100, 30 - 50j], (count, 1)), curves, definition), curves


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_sizes_distances_and_scores_agree_with_rotations_by_scipy():
    points = as_points(specimens())
    points -= points.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(points, axis=(1, 2))
    points /= sizes[:, None, None]
    mean = points[0]
    for _ in range(20):
        points = np.array([each @ orthogonal_procrustes(each, mean)[0] for each in points])
        mean = points.mean(axis=0) / np.linalg.norm(points.mean(axis=0))
    tangent = points.reshape(12, -1) @ (np.eye(14) - np.outer(mean, mean))
    variances, axes = np.linalg.eigh(np.cov(tangent.T))
    found = analyse_shapes(project_of(specimens()))
    assert (found.unit, found.notes, len(found.explained)) == ("px", (), 2 * 7 - 4)
    assert found.centroid_sizes == pytest.approx(sizes)
    assert found.distances == pytest.approx(np.linalg.norm(points - mean, axis=(1, 2)))
    assert found.explained == pytest.approx(variances[::-1][:10] / variances.sum())
    assert abs(found.scores[:, 0]) == pytest.approx(abs((tangent - tangent.mean(axis=0)) @ axes[:, -1]))


def test_a_missing_landmark_is_estimated_from_how_the_others_vary():
    shapes = (BASE + np.linspace(-0.3, 0.3, 30)[:, None] * 1j * BASE.real**2 / 3) * 40j
    whole = analyse_shapes(project_of(shapes))
    shapes[0, 2] = np.nan
    found = analyse_shapes(project_of(shapes))
    assert np.argwhere(found.estimated).tolist() == [[0, 2]]
    assert np.linalg.norm(found.aligned[0] - whole.aligned[0]) < 0.1 * whole.distances[0]
    assert found.centroid_sizes[0] == pytest.approx(whole.centroid_sizes[0], rel=0.01)


def test_mirror_images_are_pointed_out_and_reflected_on_request():
    shapes = specimens()
    plain = analyse_shapes(project_of(shapes))
    shapes[[0, 5]] = shapes[[0, 5]].conj()
    kept, reflected = (analyse_shapes(project_of(shapes), reflect=each) for each in (False, True))
    assert "0.png and 5.png" in kept.notes[0]
    assert np.flatnonzero(kept.outliers).tolist() == np.flatnonzero(reflected.reflected).tolist() == [0, 5]
    assert reflected.distances == pytest.approx(plain.distances)


def test_bending_energy_is_that_of_scipys_thin_plate_spline():
    moved = as_points(specimens()[0])
    weights = bending_energy(BASE) @ moved
    probes = np.array([1.5 + 0.2j, 7j, -3, 2 + 2j, 9 + 1j])
    apart = abs(probes[:, None] - BASE)
    rest = RBFInterpolator(as_points(BASE), moved)(as_points(probes)) - apart**2 * np.log(apart) @ weights
    assert np.linalg.lstsq(np.c_[as_points(probes), np.ones(5)], rest)[1] == pytest.approx([0, 0], abs=1e-9)


def test_slid_points_stay_on_the_curve_where_a_search_finds_the_least_bending_energy():
    project, curves = arched()
    found = analyse_shapes(project)
    energy, curve, shape = bending_energy(as_positions(found.mean)), curves[0], as_positions(found.aligned[0])
    shape = 100 * (shape - shape[0]) / (shape[1] - shape[0])

    def bending(along):
        moved = np.r_[shape[:3], as_positions(points_along(as_points(curve), along))]
        return (moved.conj() @ energy @ moved).real

    along, away = project_onto(as_points(curve), as_points(shape[3:]))
    even = np.linspace(0, curve_length(as_points(curve)), 8)[1:-1]
    least = minimize(bending, even, method="Powell").fun
    assert away.max() < 0.01
    assert bending(along) - least < 0.1 * (bending(even) - least)


def test_anchored_ends_are_not_repeated_and_no_end_slides():
    curves = {
        "vein": CurveDefinition(start="a", semilandmarks=3),
        "rim": CurveDefinition(closed=True, semilandmarks=3),
    }
    layout = Layout(("a", "b"), curves)
    assert layout.names == ("a", "b", "vein 1", "vein 2", "vein 3", "rim 1", "rim 2", "rim 3")
    assert layout.sliders.tolist() == [[0, 2, 3], [2, 3, 4], [5, 6, 7], [6, 7, 5]]
    key = InstanceKey("/a.png")
    instance = Instance(key, {"a": Keypoint(0, 0)}, curves={"vein": curve_of(np.array([[0, 0], [6.0, 0]]))})
    assert layout.points([instance])[0, :5, 0] == pytest.approx([0, np.nan, 2, 4, 6], nan_ok=True)


def test_outlines_alone_can_be_analysed():
    angles, widths = np.linspace(0, 2 * np.pi, 90, endpoint=False), np.linspace(50, 80, 6)[:, None]
    ellipses = 100 * np.cos(angles) + 1j * widths * np.sin(angles)
    found = analyse_shapes(project_of(np.zeros((6, 0)), ellipses, CurveDefinition(closed=True)))
    assert found.explained[0] > 0.98
    assert abs(np.corrcoef(found.scores[:, 0], widths[:, 0])[0, 1]) > 0.99


def test_faulty_specimens_are_named():
    shapes = specimens()
    shapes[1], shapes[2, 2:], shapes[3, 1] = 7, np.nan, shapes[3, 0]
    found = analyse_shapes(project_of(shapes))
    assert len(found.specimens) == 10
    assert found.notes[:3] == (
        "Left out, with too few of the points labelled: 2.png.",
        "Left out, because all points coincide: 1.png.",
        "Two landmarks coincide on 3.png, such as “k0” and “k1”.",
    )
    with pytest.raises(InputError, match="three labelled specimens or more, and has only two"):
        analyse_shapes(project_of(specimens(2)))
    with pytest.raises(InputError, match="all points coincide"):
        analyse_shapes(project_of(np.ones((4, 5))))
    with pytest.raises(InputError, match="three landmarks, or a curve"):
        analyse_shapes(project_of(specimens()[:, :2]))
    assert "same shape" in analyse_shapes(project_of(specimens(noise=0))).notes[0]


def test_faulty_curves_are_named():
    project, _ = arched()
    first, second, *_ = project.instances.values()
    project = replace(project, curves={"edge": CurveDefinition(semilandmarks=6)})
    project = set_curve(project, first.key, "edge", reversed_curve(first.curves["edge"], False))
    flat = replace(second, curves={"edge": curve_of(np.ones((2, 2)))})
    notes = analyse_shapes(replace(project, instances={**project.instances, second.key: flat})).notes
    assert "“edge” has no length on 1.png" in notes[0]
    assert "“edge” seems to run backwards on 0.png" in notes[-1]
    unanchored = replace(arched()[0], curves={"edge": CurveDefinition(end="k1")})
    assert "“edge” nearly coincides with “k0”" in analyse_shapes(unanchored).notes[0]


def test_sizes_never_mix_units():
    project = project_of(specimens(4))
    images, pixels = [key.image for key in project.instances], analyse_shapes(project).centroid_sizes
    project = set_scale(project, images[:2], scale_of(50, 5, "mm"))
    found = analyse_shapes(set_scale(project, images[2:3], Scale(200, "µm")))
    assert found.unit == "mm"
    assert found.centroid_sizes == pytest.approx(pixels * [0.1, 0.1, 0.2, np.nan], nan_ok=True)
    assert "mixed units" in found.notes[0]
    assert "3.png has no scale in mm" in found.notes[1]
    with pytest.raises(InputError, match="one pixel or more"):
        scale_of(0, 5, "mm")
    assert [length_text(125, each) for each in (Scale(0.01, "mm"), None)] == ["1.25 mm", "125 px"]


def test_the_tables_hold_the_analysis(tmp_path):
    found = analyse_shapes(project_of(specimens()))
    write_scores(tmp_path / "scores.csv", found, Project())
    write_aligned(tmp_path / "aligned.csv", found, Project())
    scores, aligned = read(tmp_path / "scores.csv")[3], read(tmp_path / "aligned.csv")[3]
    assert list(scores)[:6] == ["image", "instance", "centroid_size", "procrustes_distance", "PC1", "PC2"]
    assert float(scores["PC2"]) == pytest.approx(found.scores[3, 1])
    assert (float(aligned["k1_x"]), -float(aligned["k1_y"])) == pytest.approx(found.aligned[3, 1])


def test_measurements_are_written_in_the_scales_unit(tmp_path):
    shapes = np.tile([0, 30, 30 + 40j], (2, 1))
    project = project_of(shapes, shapes, CurveDefinition())
    project = add_measure(add_measure(project, "", ["k0", "k2"]), "=corner", ["k0", "k1", "k2"])
    first, second = project.instances
    project = remove_keypoint(set_scale(project, [first.image, second.image], Scale(0.5, "mm")), second, "k1")
    assert write_measurements(tmp_path / "m.csv", project) == ()
    rows = [list(row.items())[2:] for row in read(tmp_path / "m.csv")]
    assert rows[0] == [("k0 – k2 (mm)", "25"), ("'=corner (degrees)", "90"), ("edge length (mm)", "35")]
    assert rows[1][1][1] == ""
    with pytest.raises(InputError, match="different landmarks"):
        add_measure(project, "", ["k0", "k0"])


def test_the_command_writes_the_analysis_and_protects_its_input(tmp_path, capsys):
    project, labels = project_of(specimens()), tmp_path / "labels.csv"
    homolog.write_labels(project, labels)
    assert main(["shapes", str(labels), "-o", str(tmp_path / "shapes.csv")]) == 0
    sizes = [float(row["centroid_size"]) for row in read(tmp_path / "shapes.csv")]
    assert sizes == pytest.approx(homolog.analyse_shapes(project).centroid_sizes, rel=1e-4)
    assert "12 specimens of 7 landmarks" in capsys.readouterr().out
    assert main(["shapes", str(labels), "-o", str(labels)]) == 1


@pytest.mark.parametrize("reference", [BASE - BASE.mean(), np.array([-1, 0, 1 + 0j]), np.r_[BASE, BASE[0]]])
def test_a_grid_is_square_over_an_unchanged_shape(reference):
    lines = deformation_grid(as_points(reference), as_points(reference))
    assert max(np.ptp(line, axis=0).min() for line in lines) < 1e-4
