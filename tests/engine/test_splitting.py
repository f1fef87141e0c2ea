from itertools import combinations, pairwise

import pytest

from homolog.errors import InputError
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.project.splitting import leaked_images, split_pairs

KEYS = [InstanceKey(f"/{number}.png") for number in range(20)]


def paired(sides):
    instances = {key: Instance(key, {"tip": Keypoint(1, 1)}) for key in KEYS}
    return Project(instances, tuple(Pair(a, b) for a, b in sides))


@pytest.mark.parametrize(
    ("sides", "most_lost"),
    [
        (list(zip(KEYS[::2], KEYS[1::2], strict=True)), 0),
        (list(pairwise(KEYS)), 1),
        (list(combinations(KEYS, 2)), 6 * 14),
    ],
    ids=["separate", "chain", "all with all"],
)
def test_no_image_is_on_both_sides(sides, most_lost):
    project = split_pairs(paired(sides))
    train, test = (
        {key for pair in project.pairs if pair.split == split for key in (pair.a, pair.b)}
        for split in ("train", "test")
    )
    assert (len(train), len(test), train & test) == (14, 6, set())
    assert len(sides) - len(project.pairs) <= most_lost
    assert project == split_pairs(paired(sides))


def test_pairs_with_one_reference_cannot_be_split():
    with pytest.raises(InputError, match="Pair more images"):
        split_pairs(paired((KEYS[0], key) for key in KEYS[1:]))


def test_a_shared_image_is_found():
    project = Project(pairs=(Pair(KEYS[0], KEYS[1]), Pair(KEYS[1], KEYS[2], "test")))
    assert leaked_images(project) == {KEYS[1].image}
