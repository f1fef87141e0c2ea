import cmath
from dataclasses import replace

import numpy as np
import pytest

from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.project.standing import is_corrected, largest_correction, state_of
from homolog.tasks.review.framing import Framing
from homolog.tasks.review.oddness import odd_ones, sketch_of
from homolog.tasks.review.subjects import Subject, accept, ordered

SHAPE = {"a": 0, "b": 400, "c": 300 + 150j, "d": 50 + 250j}
TIP = Subject("landmark", "c")


def specimen(name, turn=1, shift=0, mirrored=False, names=SHAPE):
    places = {n: turn * (-complex(SHAPE[n]).conjugate() if mirrored else SHAPE[n]) + shift for n in names}
    return Instance(InstanceKey(name), {n: Keypoint(z.real, z.imag) for n, z in places.items()})


def project_of(*instances):
    return Project({each.key: each for each in instances}, names=tuple(SHAPE))


def test_frames_undo_each_pose_and_look_where_a_missing_landmark_would_be():
    instances = [specimen("1"), specimen("2", 2j, 900, names="abd"), specimen("3", mirrored=True)]
    first, turned, mirrored = Framing(project_of(*instances)).frames(instances, TIP, (100, 100))
    assert (first.centre, turned.centre) == (SHAPE["c"], 2j * SHAPE["c"] + 900)
    assert cmath.isclose(turned.step / first.step, 2j, rel_tol=0.04)
    assert (first.mirrored, turned.mirrored, mirrored.mirrored) == (False, False, True)


@pytest.mark.parametrize(("error", "least", "most"), [(2, 30, 36), (30, 150, 300), (5000, 400, 800)])
def test_a_crop_reaches_as_far_as_its_point_may_be_off(error, least, most):
    done = specimen("1")
    doubted = Instance(InstanceKey("2"), {}, {**done.labels, "c": done.labels["c"]._replace(error=error)})
    framing, size = Framing(project_of(done, doubted)), (100, 100)
    (frame,), (other,) = (framing.frames([doubted], each, size) for each in (TIP, Subject("landmark", "a")))
    assert least <= 50 * abs(frame.step) <= most and 50 * abs(other.step) <= 36
    assert framing.moved(other, doubted.suggestions["c"], size, 1.0) == frame
    assert framing.moved(frame, doubted.suggestions["a"], size, 1.0) == other
    assert framing.frames([doubted], TIP, size, 2.0)[0].step == pytest.approx(frame.step / 2)


def test_the_odd_crop_is_found_whatever_the_exposures():
    rng, edge = np.random.default_rng(0), np.tile(np.arange(32) > 15, (32, 1))
    crops = [low + gain * edge for low, gain in rng.integers(30, 90, (12, 2))]
    crops[5] = crops[5].T
    sketches = [sketch_of(np.dstack([crop] * 3).astype(np.uint8)) for crop in crops]
    assert np.flatnonzero(odd_ones(sketches)).tolist() == [5]


def test_the_largest_expected_error_comes_first_and_only_the_subject_is_accepted():
    near, far = (
        Instance(InstanceKey(str(error)), {}, dict.fromkeys("ac", Keypoint(0, 0, True, 0.9, error)))
        for error in (1.0, 5.0)
    )
    done = specimen("done")
    assert finish(ordered([done, near, far], TIP, by_error=True)) == [far.key, near.key, done.key]
    project, count = accept(replace(project_of(done, near, far), observer="AB"), [done.key, far.key], TIP)
    after = project.instances[far.key]
    assert (count, list(after.labels), list(after.suggestions)) == (1, ["c"], ["a"])
    assert after.labels["c"].observer == "AB"
    assert (state_of(done), state_of(after)) == ("labelled", "to check")


def test_accepting_is_no_correction_and_moving_is():
    labelled = specimen("1")
    suggested = Instance(labelled.key, {}, labelled.labels)
    moved = Instance(labelled.key, {**labelled.labels, "c": Keypoint(330, 190)})
    assert not is_corrected(suggested, labelled) and largest_correction(suggested, labelled, 1) == 0
    assert is_corrected(suggested, moved) and largest_correction(suggested, moved, 1) == pytest.approx(
        50 / 400
    )
