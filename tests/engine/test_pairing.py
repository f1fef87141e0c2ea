from pathlib import Path

import pytest

from homolog.errors import InputError
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Pair, Project
from homolog.project.merging import Rules, merge_steps
from homolog.project.pairing import across_folders, two_by_two
from homolog.project.splitting import with_test_images


def keys(names):
    return [InstanceKey(f"/{name}.png") for name in names.split()]


def project_of(pairs):
    ends = [keys(" ".join(pair)) for pair in pairs.split()]
    return Project({key: Instance(key) for pair in ends for key in pair}, tuple(Pair(*pair) for pair in ends))


def stems(*ends):
    return "-".join(Path(key.image).stem for key in ends)


@pytest.mark.parametrize(
    ("rule", "names", "pairs", "left_over"),
    [
        (two_by_two, "a1 a2 b1 b2", "a1-b1 a2-b2", ""),
        (two_by_two, "1a 1b 2a 3a 3b", "1a-1b 3a-3b", "2a"),
        (two_by_two, "p1 p2 p3 p4 p5", "p1-p2 p3-p4", "p5"),
        (two_by_two, "cat cub dog pup", "cat-cub dog-pup", ""),
        (across_folders, "x/ant x/bee x/fly y/Ant y/fly", "ant-Ant fly-fly", "bee"),
        (across_folders, "x/he1 x/he2 x/he3 y/ki01 y/ki03", "he1-ki01 he3-ki03", "he2"),
        (across_folders, "x/p1 x/p2 x/p3 y/p3 y/p4 y/p5", "p1-p3 p2-p4 p3-p5", ""),
    ],
)
def test_partners_are_found_by_name_by_number_or_in_order(rule, names, pairs, left_over):
    found = rule(keys(names))
    assert ([stems(*ends) for ends in found.sides], stems(*found.left_over)) == (pairs.split(), left_over)


def test_folders_that_nothing_lines_up_are_refused():
    with pytest.raises(InputError, match="x has 2 images and y has 1"):
        across_folders(keys("x/ant x/bee y/fly"))


def test_a_merge_adds_no_pair_backwards():
    merged = finish(merge_steps(project_of("ab"), project_of("ba cd dc"), Rules())).project
    assert merged.pairs == project_of("ab cd").pairs


@pytest.mark.parametrize(
    ("pairs", "expected"), [("ab bc cd", "a-b:train c-d:test"), ("ac cd", "a-c:train c-d:test")]
)
def test_test_images_leave_training_unless_nothing_would_remain(pairs, expected):
    project = with_test_images(project_of(pairs), {key.image for key in keys("c d")})
    assert [f"{stems(pair.a, pair.b)}:{pair.split}" for pair in project.pairs] == expected.split()
