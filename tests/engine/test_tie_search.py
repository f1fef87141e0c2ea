import cv2
import numpy as np

from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Pair, Project
from homolog.project.ties import suggest_ties
from homolog.tasks.registration.tie_search import (
    NOT_ALIGNED,
    FoundTies,
    find_all_ties_steps,
    pairs_without_ties,
)


def test_each_pair_gets_tie_points_or_a_reason(tmp_path):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(220, 220)), (0, 0), 3)
    pixels = np.dstack([np.clip(128 + 40 * noise / noise.std(), 0, 255).astype(np.uint8)] * 3)
    images = {"a": pixels[:200, :200], "b": pixels[7:207, 12:212], "blank": np.full_like(pixels, 99)}
    for name, image in images.items():
        write_image(tmp_path / f"{name}.png", image)
    a, b, blank = keys = [InstanceKey(str(tmp_path / f"{name}.png")) for name in images]
    project = Project({key: Instance(key) for key in keys}, (Pair(a, b), Pair(a, blank)))

    steps = find_all_ties_steps(project, pairs_without_ties(project), None)
    found, failed = (each for each in steps if isinstance(each, FoundTies))
    shifts = [(here.x - there.x, here.y - there.y) for here, there in found.ends]
    assert len(shifts) >= 10 and np.abs(np.subtract(shifts, (12, 7))).max() < 1
    assert failed == FoundTies((a, blank), (), NOT_ALIGNED)
    assert pairs_without_ties(suggest_ties(project, found.sides, found.ends)) == [(a, blank)]
