"""Undo and redo take back one step, and keep what a model has produced since."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from homolog.errors import InputError
from homolog.formats.project_file import ProjectWriter, load_project
from homolog.project import (
    Annotation,
    Curve,
    CurveDefinition,
    Keypoint,
    LandmarkGuide,
    Project,
    Recording,
    Replicate,
    Run,
    SpecimenFacts,
    Tolerance,
    Tracks,
    annotations,
    curves,
    edits,
    frames,
    replicates,
    study,
    suggestions,
    ties,
)
from homolog_gui.state.document import Document
from homolog_gui.widgets.naming import landmark_colours
from project_support import POSE, full, plain

FULL = full(Path.home())
WING, FRAME = FULL.instances
[VIDEO] = FULL.tracks
ENDS = [(Keypoint(1, 1, confidence=0.9), Keypoint(2, 2, confidence=0.9))]


@pytest.fixture
def document(qapp):
    opened = Document()
    opened.open(FULL)
    return opened


def tracked(project, frame, x):
    tracks = project.tracks.get(VIDEO) or Tracks(("a", "b"))
    pose = np.full((len(tracks.names), 3), x, np.float32)
    return frames.with_tracks(
        project, VIDEO, tracks.with_frames([(frame, {"fly": pose})]).by_run("new", frame, frame + 1)
    )


def fly(project):
    return {frame: poses["fly"][0, 0] for frame, poses in project.tracks[VIDEO].frames() if "fly" in poses}


def run(name):
    return Run(name, name, "2026-01-01", {}, {}, {}, "", b"")


def suggested(project, key, run="", **xs):
    points = {
        **project.instances[key].suggestions,
        **{name: Keypoint(x, 0, run=run) for name, x in xs.items()},
    }
    return suggestions.suggest(project, {key: points})


def with_specimen(project, **facts):
    return study.set_specimens(project, {WING: replace(project.instances[WING].specimen, **facts)})


def with_recording(project, **facts):
    return study.set_recording(project, VIDEO, replace(project.recording(VIDEO), **facts))


# Each is a step, and something that arrives after it in the same part of the project.
CROSSINGS = {
    "suggestion": (lambda p: suggestions.accept(p, [FRAME])[0], lambda p: suggested(p, FRAME, c=4)),
    "instance": (lambda p: edits.add_images(p, ["new.png"]), lambda p: suggested(p, FRAME, c=4)),
    "frame": (lambda p: edits.add_instance(p, WING.image)[0], lambda p: frames.with_frames(p, VIDEO, [3])),
    "curve": (
        lambda p: curves.remove_curve(p, WING, "edge"),
        lambda p: suggestions.suggest_curves(
            p, {WING: {**p.instances[WING].suggested_curves, "new": Curve(((0, 0),))}}
        ),
    ),
    "specimen": (lambda p: with_specimen(p, excluded=None), lambda p: with_specimen(p, blind_check=False)),
    "column": (
        lambda p: with_specimen(p, columns={**p.instances[WING].specimen.columns, "sex": "m"}),
        lambda p: with_specimen(p, columns={**p.instances[WING].specimen.columns, "age": "2"}),
    ),
    "recording": (lambda p: with_recording(p, animals=5), lambda p: with_recording(p, fingerprint="new")),
    "unlooked": (
        lambda p: edits.remove_keypoint(p, WING, "c"),
        lambda p: edits.with_unlooked(p, frozenset("d")),
    ),
    "replicate": (
        lambda p: replicates.remove_replicate(p, WING, "second"),
        lambda p: replicates.add_replicate(p, WING, "third", Replicate()),
    ),
    "pair": (
        lambda p: edits.set_moving(p, 0, "a"),
        lambda p: edits.replace_pairs(p, {0: replace(p.pairs[0], split="train")}),
    ),
    "series": (
        lambda p: replace(p, series=replace(p.series, reference=FRAME)),
        lambda p: replace(p, series=replace(p.series, channel=2)),
    ),
    "poses in one block": (lambda p: frames.remove_track(p, VIDEO, "fly"), lambda p: tracked(p, 9, 40)),
    "tracked frames": (lambda p: tracked(p, 8, 30), lambda p: tracked(p, 9, 40)),
}


@pytest.mark.parametrize("name", CROSSINGS)
def test_what_arrived_since_stays(document, name):
    step, arrive = CROSSINGS[name]
    document.apply("Step", step(FULL))
    document.amend(both := arrive(document.project))
    for move, expected in ((document.undo, arrive(FULL)), (document.redo, both)):
        move()
        assert plain(document.project)[0] == plain(expected)[0]
        assert document.project.tracks[VIDEO].searched == expected.tracks[VIDEO].searched
        assert fly(document.project) == fly(expected)


def test_a_deleted_run_comes_back_beside_a_newer_one(document):
    document.amend(replace(FULL, runs=(run("old"),)))
    document.apply("Delete the run", replace(document.project, runs=()))
    document.amend(replace(document.project, runs=(run("new"),)))
    document.undo()
    assert [each.id for each in document.project.runs] == ["old", "new"]
    document.redo()
    assert [each.id for each in document.project.runs] == ["new"]


def test_deleted_tracks_come_back_beside_newer_ones(document):
    document.apply("Delete all tracks", frames.without_tracks(FULL, VIDEO))
    document.amend(tracked(document.project, 9, 40))
    document.undo()
    assert fly(document.project) == {3: 1, 9: 40}
    assert [document.project.tracks[VIDEO].run_at(frame) for frame in (3, 9)] == ["run-2", "new"]


def test_a_deleted_landmark_comes_back_in_tracks_that_have_grown(document):
    document.apply("Delete", edits.remove_name(FULL, "a"))
    document.amend(tracked(document.project, 300, 40))
    document.undo()
    tracks = document.project.tracks[VIDEO]
    np.testing.assert_equal([tracks.at(3)["fly"], tracks.at(300)["fly"]], [POSE, [[np.nan] * 3, [40] * 3]])


def test_what_arrived_for_a_renamed_landmark_follows_its_name(document):
    document.apply("Rename", edits.rename(edits.rename(FULL, "c", "notch"), "a", "tip"))
    document.amend(tracked(suggested(document.project, WING, notch=4), 9, 40))
    document.undo()
    assert document.project.instances[WING].suggestions == {"c": Keypoint(4, 0)}
    assert (document.project.tracks[VIDEO].names, fly(document.project)) == (("a", "b"), {3: 1, 9: 40})


def test_what_arrived_for_a_landmark_goes_with_it(document):
    document.apply("Add", edits.add_names(FULL, ["d"]))
    document.amend(suggested(document.project, WING, c=3, d=4))
    document.undo()
    assert list(document.project.instances[WING].suggestions) == ["c"]


@pytest.mark.parametrize(("later_run", "x"), [("first", 1), ("second", 5)])
def test_suggestions_that_followed_a_correction_go_back_but_a_newer_run_s_stay(document, later_run, x):
    document.amend(suggested(FULL, FRAME, "first", c=1))
    document.apply("Place", edits.set_label(document.project, FRAME, "b", Keypoint(0, 0)))
    document.amend(suggested(document.project, FRAME, later_run, c=5))
    document.undo()
    assert {name: point.x for name, point in document.project.instances[FRAME].suggestions.items()} == {
        "b": 7,
        "c": x,
    }


def test_discarded_tie_points_come_back_beside_another_pair_s(document):
    project = edits.add_images(Project(), ["r.png", "x.png", "y.png"])
    r, x, y = project.instances
    document.open(ties.suggest_ties(project, (x, r), ENDS))
    document.apply("Discard", suggestions.discard(document.project, [x, r]))
    document.amend(ties.suggest_ties(document.project, (y, r), ENDS))
    document.undo()
    assert [ties.suggested_ties(document.project, (side, r)) for side in (x, y)] == [["p1"], ["p2"]]


def test_a_new_edit_ends_what_could_be_redone(document):
    document.apply("Observer", study.set_observer(FULL, "Ben"))
    document.undo()
    document.apply("Tolerance", study.set_tolerance(document.project, Tolerance(0.1)))
    document.redo()
    assert document.project.observer == "Ana"


def test_what_arrives_between_nudges_is_no_part_of_their_step(document):
    document.apply("Nudge", edits.set_label(FULL, WING, "a", Keypoint(1, 1)), merge="nudge")
    document.amend(suggested(document.project, WING, c=4))
    document.apply("Nudge", edits.set_label(document.project, WING, "a", Keypoint(2, 1)), merge="nudge")
    document.undo()
    assert plain(document.project) == plain(suggested(FULL, WING, c=4))


def random_edit(project, generator, folder):
    key, other = (generator.choice(list(project.instances)) for _ in range(2))
    instance, x = project.instances[key], generator.random()
    name, fresh, point = generator.choice([*project.names, "p1"]), str(x), Keypoint(x, 1)
    video, track = generator.choice(
        [(v, n) for v, t in project.tracks.items() for n in t.track_names] or [(None,) * 2]
    )
    options = [
        *[lambda: edits.set_label(project, key, name, point)] * 3,
        lambda: edits.remove_keypoint(project, key, name),
        lambda: edits.reassign(project, key, generator.choice([*instance.labels, name]), name),
        lambda: edits.rename(project, name, fresh),
        lambda: edits.add_names(project, [fresh]),
        lambda: edits.remove_name(project, name),
        lambda: edits.add_pairs(project, [(key, other)], "b"),
        lambda: edits.remove_instances(edits.add_images(project, [str(folder / f"{x}.png")]), [key]),
        lambda: edits.add_images(project, [str(folder / f"{x}.png")]),
        lambda: suggestions.suggest(project, {key: {name: point._replace(confidence=x)}}, fresh),
        lambda: suggestions.accept(project, [key, other])[0],
        lambda: ties.suggest_ties(project, (key, other), ENDS) if key != other else project,
        lambda: curves.set_curve(project, key, "edge", Curve(((x, 0), (5, 5)))),
        lambda: replicates.add_replicate(project, key, fresh, Replicate({name: point})),
        lambda: replicates.use_replicate(
            project, key, generator.choice(list(replicates.labellings(instance)))
        ),
        lambda: annotations.add_annotations(project, key, {name: Annotation("points", ((((x, 1),),),))}),
        lambda: study.set_specimens(project, {key: SpecimenFacts(fresh, {name: fresh})}),
        lambda: study.set_guide(project, name, LandmarkGuide(fresh, b"png")),
        lambda: study.set_series(project, [key, other], key, 1),
        lambda: study.set_observer(project, fresh),
        lambda: study.set_recording(project, video or "", Recording(fresh)),
        lambda: (
            frames.swap_tracks(project, video, track, "other", generator.randrange(5)) if video else project
        ),
        lambda: frames.remove_track(project, video, track) if video else project,
    ]
    try:
        return generator.choice(options)()
    except InputError:
        return project


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_are_undone_redone_and_saved_exactly(document, tmp_path, seed):
    document.open(full(tmp_path))
    generator, writer, states = random.Random(seed), ProjectWriter(), [plain(document.project)]
    for _ in range(120):
        done, choice = len(document.history.done), generator.random()
        if choice < 0.65:
            recorded = document.history.recorded
            document.apply("Edit", random_edit(document.project, generator, tmp_path))
            if document.history.recorded > recorded:
                states[done + 1 :] = [plain(document.project)]
        elif choice < 0.95:
            for _ in range(generator.randrange(4)):
                (document.undo if choice < 0.8 else document.redo)()
        else:
            writer.save(document.project, tmp_path / "a.homolog")
            assert plain(load_project(tmp_path / "a.homolog")) == states[done]
        assert plain(document.project) == states[len(document.history.done)]
    while document.history.done:
        document.undo()
        assert plain(document.project) == states[len(document.history.done)]


def test_landmarks_and_curves_keep_their_colours_while_others_come_and_go(document, tmp_path):
    document.open(Project(names=("a", "b", "c"), curves=dict.fromkeys("xy", CurveDefinition())))
    seen = [landmark_colours(document.project)]
    for edit in (
        lambda p: edits.remove_name(p, "a"),
        lambda p: edits.add_names(p, "de"),
        lambda p: edits.move_name(p, "e", 0),
        lambda p: curves.remove_definition(p, "x"),
        lambda p: curves.define_curve(p, "z", CurveDefinition()),
    ):
        document.apply("Edit", edit(document.project))
        now = landmark_colours(document.project)
        assert all(now[name] == seen[-1][name] for name in now.keys() & seen[-1])
        assert len(set(now.values())) == len(now)
        seen.append(now)
    assert landmark_colours(edits.rename(document.project, "b", "f"))["f"] == seen[0]["b"]
    ProjectWriter().save(document.project, tmp_path / "kept.homolog")
    assert landmark_colours(load_project(tmp_path / "kept.homolog")) == seen.pop()
    while seen:
        document.undo()
        assert landmark_colours(document.project) == seen.pop()
