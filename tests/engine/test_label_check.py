from dataclasses import replace

import numpy as np
import pytest

from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.project.edits import reassign, set_label
from homolog.project.positions import shapes_of
from homolog.tasks.label_check import check_steps
from homolog.tasks.label_check.disagreement import with_opinions
from homolog.tasks.label_check.findings import Finding, _held_out_covariances
from homolog.tasks.label_check.shapes import _worst_fault, mean_shape


def instance(image, shape, prefix="k"):
    labels = {f"{prefix}{i}": Keypoint(z.real, z.imag) for i, z in enumerate(shape) if not np.isnan(z)}
    return Instance(InstanceKey(image), labels)


def project_of(instances, pairs=()):
    return Project({each.key: each for each in instances}, pairs)


def creatures(count, seed=0, prefix="k", hidden=0.0):
    """A rigid body of eight points and two swinging two-jointed legs, at any turn and size."""
    rng = np.random.default_rng(seed)
    body = 100 * np.exp(2j * np.pi * np.arange(8) / 8) * rng.uniform(0.6, 1.4, 8)
    for index in range(count):
        limbs = [body[hip] * (1 + np.cumsum(0.5 * np.exp(1j * rng.normal(0, 0.3, 2)))) for hip in (5, 7)]
        shape = np.concatenate([body, *limbs]) + rng.normal(0, 1.5, (12, 2)) @ [1, 1j]
        shape = shape * rng.uniform(0.7, 2) * np.exp(2j * np.pi * rng.random()) + 900 + 900j
        shape[4:][rng.random(8) < hidden] = np.nan
        yield instance(f"{prefix}{index}.png", shape, prefix)


def check(project):
    return finish(check_steps(project))


@pytest.mark.parametrize(("count", "hidden"), [(6, 0), (40, 0.2), (320, 0.1)])
def test_a_swap_and_a_stray_come_first_among_articulated_shapes(count, hidden):
    clean = project_of(creatures(count, hidden=hidden))
    swapped, strayed = InstanceKey("k1.png"), InstanceKey("k4.png")
    true = clean.instances[strayed].labels["k2"]
    spoiled = set_label(reassign(clean, swapped, "k0", "k1"), strayed, "k2", Keypoint(true.x + 90, true.y))
    swap, stray = sorted(check(spoiled)[:2], key=lambda finding: finding.key)
    assert (swap.key, swap.kind, set(swap.names)) == (swapped, "swap", {"k0", "k1"})
    assert (stray.key, stray.kind, stray.names) == (strayed, "stray", ("k2",))
    assert stray.expected == pytest.approx(true[:2], abs=10)
    assert "“k2” is" in stray.reason
    assert len(check(clean)) <= count // 20


def test_an_instance_is_judged_by_a_covariance_that_has_not_seen_it():
    shapes = shapes_of(creatures(30), [f"k{index}" for index in range(12)])
    moved, mean, folds = shapes.copy(), mean_shape(shapes), np.arange(30) // 15
    moved[0, 2] += 2
    before, after = (list(_held_out_covariances(each, mean, folds, 2)) for each in (shapes, moved))
    assert after[0] == pytest.approx(before[0], rel=1e-9)
    assert after[1] != pytest.approx(before[1], rel=1e-3)


def test_a_mistake_that_is_repeated_does_not_excuse_itself():
    project, spoiled = project_of(creatures(30)), [InstanceKey(f"k{index}.png") for index in (1, 8, 15, 22)]
    for key in spoiled:
        project = reassign(project, key, "k2", "k3")
    swaps = [each for each in check(project) if set(each.names) == {"k2", "k3"}]
    once = check(reassign(project_of(creatures(30)), spoiled[0], "k2", "k3"))[0]
    assert {each.key for each in swaps} == set(spoiled)
    assert next(each.score for each in swaps if each.key == once.key) > 0.7 * once.score


def opinions_of(project):
    """A model that is 2 px from every label, and expects to be."""
    return {
        key: {name: Keypoint(at.x + 2, at.y)._replace(error=2.0) for name, at in each.labels.items()}
        for key, each in project.instances.items()
    }


def test_the_images_clear_a_stray_that_they_bear_out_and_find_one_that_geometry_missed():
    project, odd, wrong = project_of(creatures(10)), InstanceKey("k1.png"), InstanceKey("k2.png")
    opinions = opinions_of(project)
    there = opinions[wrong]["k5"] = opinions[wrong]["k5"]._replace(y=opinions[wrong]["k5"].y + 20)
    (found,) = with_opinions(project, [Finding(odd, "stray", ("k3",), 50.0, "")], opinions)
    assert (found.key, found.names, found.expected) == (wrong, ("k5",), there[:2])


@pytest.mark.parametrize(("origin", "listed"), [("accepted", 1), ("clicked", 0)])
def test_a_label_where_the_model_is_unsure_is_listed_only_if_it_came_from_a_model(origin, listed):
    project, key = project_of(creatures(10)), InstanceKey("k1.png")
    opinions, labels = opinions_of(project), project.instances[key].labels
    opinions[key]["k3"] = opinions[key]["k3"]._replace(error=20.0)
    changed = replace(project.instances[key], labels={**labels, "k3": labels["k3"]._replace(origin=origin)})
    project = replace(project, instances={**project.instances, key: changed})
    assert len(with_opinions(project, [], opinions)) == listed


def test_each_kind_of_object_is_compared_with_its_own():
    project = project_of([*creatures(10, 0, "a"), *creatures(10, 1, "b")])
    finding = check(reassign(project, InstanceKey("b3.png"), "b2", "b6"))[0]
    assert (finding.key.image, set(finding.names)) == ("b3.png", {"b2", "b6"})


@pytest.mark.parametrize(("mirrored", "reported"), [([0], ["k0.png"]), ([0, 2, 4, 6, 8], [])])
def test_a_mirrored_instance_is_reported_only_where_that_is_rare(mirrored, reported):
    instances = list(creatures(10))
    for index in mirrored:
        labels = {name: Keypoint(-point.x, point.y) for name, point in instances[index].labels.items()}
        instances[index] = replace(instances[index], labels=labels)
    assert [(f.key.image, f.kind) for f in check(project_of(instances))] == [(i, "mirror") for i in reported]


@pytest.mark.parametrize("count", [15, 200])
def test_tie_points_are_checked_against_their_pair(count):
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 800, (count, 2)) @ [1, 1j]
    b = a * 0.7j + 10 * np.sin(a.real / 200) + rng.normal(0, 1, (count, 2)) @ [1, 1j]
    pair = Pair(InstanceKey("a.png"), InstanceKey("b.png"))
    assert check(project_of([instance("a.png", a), instance("b.png", b)], (pair,))) == []
    neighbour = int(abs(a - a[0]).argsort()[2])
    b[[0, neighbour]] = b[[neighbour, 0]]
    stray = int(abs(a - a[0]).argmax())
    b[stray] += 60
    findings = check(project_of([instance("a.png", a), instance("b.png", b)], (pair,)))
    found = {(each.kind, frozenset(each.names), each.pair) for each in findings}
    assert found == {
        ("swap", frozenset({"k0", f"k{neighbour}"}), pair),
        ("stray", frozenset({f"k{stray}"}), pair),
    }


@pytest.mark.parametrize("shape", [[], [1 + 1j], [5 + 5j] * 8, list(np.arange(8) * (9 + 9j))])
@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_empty_coincident_and_collinear_labels_raise_no_alarm(shape, count):
    assert check(project_of([instance(f"{index}.png", shape) for index in range(count)])) == []


def test_the_closed_form_finds_the_swap_that_brute_force_finds():
    rng = np.random.default_rng(0)
    mean = rng.normal(0, 10, (7, 2)) @ [1, 1j]
    root = rng.normal(size=(14, 14))
    precision = root @ root.T / 14 + np.eye(14)
    shape = (mean + rng.normal(0, 0.5, (7, 2)) @ [1, 1j])[[0, 4, 2, 3, 1, 5, 6]]

    def distance(first, second):
        mended = shape.copy()
        mended[[first, second]] = shape[[second, first]]
        return (mended - mean).view(float) @ precision @ (mended - mean).view(float)

    best = min(((p, q) for p in range(7) for q in range(p, 7)), key=lambda swap: distance(*swap))
    fault = _worst_fault(shape, mean, precision, tails=1e12, caution=1)
    assert sorted(fault.points) == list(best)
    assert fault.surprise == pytest.approx(distance(0, 0) - distance(*best))
