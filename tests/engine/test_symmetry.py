"""What the placer learns from: mirror images of a symmetric animal, and no copies of a resting one."""

from dataclasses import replace

import numpy as np
import pytest

from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey
from homolog.sample.beetles import NAMES, Arena
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.selection import select
from homolog.tasks.placing.symmetry import opposites
from homolog.tasks.placing.training_set import arrange

ARENA = Arena(beetles=1, width=200, height=160, length=50)
FROM_ABOVE = np.array([1, -1, 0.5 + 0.4j, 0.55 - 0.4j, -0.5 + 0.5j, -0.4 - 0.5j]) * np.exp(1j)
IN_PROFILE = np.array([1, -1, 0.5 + 0.6j, 0.6 + 0.6j, -0.5 + 0.6j, -0.4 + 0.6j])


def photographed(folder, frames):
    instances = []
    for number, frame in enumerate(frames):
        write_image(image := str(folder / f"{number}.png"), ARENA.picture(frame))
        instances.append(Instance(InstanceKey(image), ARENA.labels(frame)["1"]))
    return instances


@pytest.mark.parametrize(
    "paired",
    [
        ("left leg", "right leg", "Left ear", "Right ear"),
        ("forelegL4", "forelegR4", "L2", "R2"),
        ("l_leg", "r_leg", "lEar", "rEar"),
    ],
)
def test_sides_are_paired_only_where_the_layout_agrees(paired):
    assert opposites(("nose", "tail", *paired), FROM_ABOVE).tolist() == [0, 1, 3, 2, 5, 4]
    assert opposites(("nose", "tail", *paired), IN_PROFILE) is None
    assert opposites(tuple("123456"), FROM_ABOVE) is None


def test_a_mirror_image_lies_as_near_the_mean_as_its_original(tmp_path):
    instances = photographed(tmp_path, (0, 40, 90))
    training = arrange(instances, NAMES, instances, RECIPE)
    assert [twin.pose.mirrored for twin in training.twins] == [True] * 3
    misfits = [
        np.linalg.norm(each.pose.to_object(each.targets) - training.shape.mean)
        for each in (*training.examples, *training.twins)
    ]
    assert misfits[3:] == pytest.approx(misfits[:3], abs=0.01)
    assert len(training.only([True, False, True]).shape.residuals) == 4


def test_frames_of_a_resting_animal_count_once(tmp_path):
    first, copy, moved, other = photographed(tmp_path, (0, 0, 40, 80))
    other = replace(other, labels=first.labels)  # the same places in another picture
    assert select([first, copy, moved, other], NAMES, RECIPE.training.labels)[1] == [first, moved, other]
