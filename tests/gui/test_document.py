import random
from dataclasses import replace

import pytest

from homolog.errors import InputError
from homolog.project import Keypoint, Project, Run, edits
from homolog_gui.state.document import Document


@pytest.fixture
def document(qapp):
    opened = Document()
    opened.open(edits.add_images(Project(names=("a", "b")), [f"{number}.png" for number in range(4)]))
    return opened


def random_edit(project, generator):
    key, other = (generator.choice(list(project.instances)) for _ in range(2))
    name, fresh = generator.choice([*project.names, "p1"]), str(generator.random())
    place = lambda: edits.set_label(project, key, name, Keypoint(generator.random(), 1))  # noqa: E731
    return generator.choice(
        [
            *[place] * 5,
            lambda: edits.remove_keypoint(project, key, name),
            lambda: edits.rename(project, name, fresh),
            lambda: edits.add_names(project, [fresh]),
            lambda: edits.remove_name(project, name),
            lambda: edits.add_pairs(project, [(key, other)]),
            lambda: edits.add_instance(project, key.image)[0],
            lambda: edits.remove_instances(edits.add_images(project, [fresh]), [key]),
        ]
    )()


@pytest.mark.parametrize("seed", range(5))
def test_fifty_undos_and_redos_pass_through_the_same_states(document, seed):
    generator, states = random.Random(seed), [document.project]
    while len(states) <= 50:
        try:
            document.apply("Edit", random_edit(document.project, generator))
        except InputError:
            continue
        states += [document.project] * (len(document.history.done) == len(states))
    for move, expected in ((document.undo, states[-2::-1]), (document.redo, states[1:])):
        for state in (*expected, expected[-1]):
            move()
            assert (document.project, list(document.project.instances)) == (state, list(state.instances))
            assert all(key in state.instances for key in document.view)


def test_undo_keeps_the_suggestions_and_runs_that_arrived_later(document):
    key, run = document.view[0], Run("1", "Run", "2026-01-01", {}, {}, {}, "", b"")
    document.apply("Place", edits.set_label(document.project, key, "a", Keypoint(1, 1)))
    suggested = replace(document.instance, suggestions={"b": Keypoint(2, 2)})
    document.amend(
        replace(document.project, instances={**document.project.instances, key: suggested}, runs=(run,))
    )
    document.undo()
    assert (document.instance.labels, list(document.instance.suggestions)) == ({}, ["b"])
    assert document.project.runs == (run,)


def test_undo_shows_the_image_that_it_changes(document):
    first, second, *_ = document.project.instances
    document.apply("Place", edits.set_label(document.project, first, "a", Keypoint(1, 1)))
    document.go_to(second)
    document.undo()
    assert document.view == (first,)


def test_a_step_holds_only_the_instance_that_it_changed(document):
    key = document.view[0]
    for x in range(3):
        document.apply("Nudge", edits.set_label(document.project, key, "a", Keypoint(x, 1)), merge="nudge")
    [step] = document.history.done
    assert (list(step.change.edited), step.change.parts) == ([key], {})
    document.undo()
    assert not document.instance.labels
