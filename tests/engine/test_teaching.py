from dataclasses import replace

import pytest

from homolog.errors import TrainingError
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project, SpecimenFacts
from homolog.project.study import set_specimens
from homolog.project.teaching import teaching_part
from homolog.tasks.matching.selection import select
from homolog.training.images import split_instances
from homolog.training.unlabelled import unlabelled_steps
from homolog.training.updating import update_steps

EXCLUDED, BLIND = SpecimenFacts(excluded=""), SpecimenFacts(blind_check=True)


@pytest.mark.parametrize("facts", [EXCLUDED, BLIND])
@pytest.mark.parametrize("is_paired", [True, False])
def test_a_withheld_specimen_teaches_no_task(leaves, facts, is_paired):
    key = split_instances(leaves)[0][0].key
    project = set_specimens(leaves if is_paired else replace(leaves, pairs=()), {key: facts})
    selection = select(project, {})
    assert key not in [each.key for part in (*split_instances(project), selection.instances) for each in part]
    assert selection.train and all(key not in (pair.a, pair.b) for pair in selection.train + selection.test)
    bare = replace(project, instances={own: replace(i, labels={}) for own, i in project.instances.items()})
    pool = finish(unlabelled_steps(bare, [key.image], 1000))
    assert pool and key.image not in pool


@pytest.mark.parametrize(("facts", "left"), [(EXCLUDED, ["2"]), (BLIND, [])])
def test_only_the_blind_check_takes_its_neighbours_along(facts, left):
    first, second = (Instance(InstanceKey("tray.png", name), {"a": Keypoint(1, 2)}) for name in "12")
    project = Project({first.key: replace(first, specimen=facts), second.key: second})
    assert [key.name for key in teaching_part(project).instances] == left


def test_an_update_cannot_forget_a_specimen(leaves, leaf_model):
    project = set_specimens(leaves, {split_instances(leaves)[0][0].key: BLIND})
    with pytest.raises(TrainingError, match="now left out"):
        finish(update_steps(leaf_model, project))
