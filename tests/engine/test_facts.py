"""What a project knows besides positions, and that every edit carries it along."""

from dataclasses import replace
from pathlib import Path

import pytest

from formats_support import key
from homolog.errors import InputError
from homolog.learning.progress import finish
from homolog.project import (
    Annotation,
    Instance,
    InstanceKey,
    Keypoint,
    LandmarkGuide,
    Project,
    Recording,
    Replicate,
    SpecimenFacts,
    Tolerance,
    annotations,
    curves,
    edits,
    frames,
    replicates,
    study,
)
from homolog.project.merging import Rules, holds_all_of, merge_steps
from homolog.project.relinking import relink
from homolog.project.resizing import Resized, rescale
from homolog.training import labels_digest
from project_support import POSE, full, plain

HERE = Path.home()
FULL = full(HERE)
WING, FRAME = FULL.instances
[VIDEO] = FULL.tracks


def merged(ours, theirs, **rules):
    return finish(merge_steps(ours, theirs, Rules(**rules))).project


class TestCarrying:
    @pytest.mark.parametrize("ours", [Project(observer="Ana"), FULL])
    def test_merging(self, ours):
        assert plain(merged(ours, full(HERE))) == plain(
            replace(FULL, renamings=ours.renamings, loaded_model=ours.loaded_model)
        )

    def test_an_import_does_not_change_who_is_labelling(self):
        assert merged(Project(), FULL).observer == ""

    def test_merging_keeps_both_sides_facts(self):
        theirs = Instance(
            WING,
            replicates={"second": Replicate({"a": Keypoint(9, 9)})},
            specimen=SpecimenFacts("other", {"sex": "m", "age": "2"}),
            annotations={"spot": Annotation("points", ((((1, 1),),),))},
        )
        false = FULL.false_tracks[VIDEO].with_frames([(5, {"1": POSE + 20})])
        both = merged(FULL, Project({WING: theirs}, false_tracks={VIDEO: false}))
        wing = both.instances[WING]
        assert wing.specimen == SpecimenFacts("W-1", {"sex": "f", "site": "=north", "age": "2"}, "torn", True)
        assert [each.labels["a"].x for each in wing.replicates.values()] == [2, 9]
        assert [each.kind for each in wing.annotations.values()] == ["areas", "points"]
        assert [pose[0, 0] for pose in both.false_tracks[VIDEO].at(5).values()] == [10, 21]

    def test_relinking(self):
        moves = {file: str(HERE / "new" / Path(file).name) for file in FULL.files()}
        assert plain(relink(FULL, moves)) == plain(full(HERE / "new"))

    def test_renaming_a_landmark(self):
        renamed = edits.rename(edits.rename(edits.rename(FULL, "a", "tip"), "b", "base"), "c", "notch")
        wing = renamed.instances[WING]
        assert (renamed.curves["vein"].start, renamed.measures[0].landmarks) == ("tip", ("tip", "base"))
        assert renamed.tracks[VIDEO].names == renamed.false_tracks[VIDEO].names == ("tip", "base")
        assert (wing.unlooked, renamed.guides["tip"].definition) == ({"notch"}, "The tip")
        assert (list(wing.replicates["second"].labels), wing.replicates["second"].unlooked) == (
            ["tip"],
            {"base"},
        )

    def test_removing_a_landmark(self):
        left = edits.remove_name(edits.remove_name(FULL, "b"), "c")
        assert (left.curves["vein"].end, left.measures, left.skeleton) == (None, (), ())
        assert left.tracks[VIDEO].at(3)["fly"].tolist() == [[1, 2, 0.5]]
        assert left.false_tracks[VIDEO].names == ("a",)
        assert left.instances[WING].unlooked == left.instances[WING].replicates["second"].unlooked == set()
        left = edits.remove_name(left, "a")
        assert (left.instances[WING].replicates["second"].labels, list(left.guides)) == ({}, ["vein"])

    def test_renaming_a_curve(self):
        renamed = curves.define_curve(FULL, "rib", FULL.curves["vein"], old="vein")
        assert list(renamed.instances[WING].replicates["second"].curves) == ["rib"]
        assert list(renamed.guides) == ["a", "rib"]

    def test_a_file_s_facts_go_with_its_last_instance(self):
        left = edits.remove_instances(FULL, [FRAME])
        assert (list(left.sizes), list(left.scales)) == ([WING.image], [WING.image])
        assert (left.tracks, left.false_tracks, left.recordings, left.series) == ({}, {}, {}, None)

    def test_a_series_that_loses_its_reference_takes_its_first_image(self):
        other = key(HERE, "other.png")
        project = study.set_series(edits.add_images(FULL, [other.image]), [other, WING, FRAME], WING, 2)
        series = edits.remove_instances(project, [WING]).series
        assert (series.order, series.reference, series.channel) == ((other, FRAME), other, 2)

    def test_resizing(self):
        twice = rescale(
            FULL, {WING.image: Resized((80, 60), (160, 120)), VIDEO: Resized((64, 48), (128, 96))}
        )
        wing = twice.instances[WING]
        assert wing.labels["a"] == (
            2.5,
            4.5,
            True,
            None,
            1,
            "accepted",
            "Ana",
            "run-1",
            (2.5, 4.5, 0.9, 1),
            False,
        )
        assert wing.curves["vein"].proposed == ((2.5, 4.5), (6.5, 8.5))
        assert wing.replicates["second"].labels["a"] == Keypoint(4.5, 4.5, observer="Ben")
        assert wing.annotations["spot"].parts[0][1] == ((4.5, 4.5), (8.5, 4.5), (6.5, 8.5))
        assert twice.recording(VIDEO).region == (2.5, 4.5, 60.5, 80.5)
        assert twice.false_tracks[VIDEO].at(5)["1"][0].tolist() == [20.5, 22.5, 9.5]

    def test_swapping_tracks(self):
        project = study.set_specimens(FULL, {FRAME: SpecimenFacts("F-1")})
        swapped, moved = frames.swap_tracks(project, VIDEO, "fly", "other", 0), FRAME._replace(name="other")
        assert swapped.instances[moved].specimen.id == "F-1"
        assert (swapped.series.order[0], swapped.pairs[0].b, swapped.pairs[0].moving) == (moved, moved, "b")
        assert swapped.tracks[VIDEO].run_at(3) == "run-2"

    def test_a_frame_stays_while_its_labels_are_set_aside(self):
        project = frames.with_frames(replace(FULL, pairs=()), VIDEO, [9])
        project = replicates.use_replicate(
            replicates.add_replicate(project, FRAME, "2", Replicate()), FRAME, "2"
        )
        assert FRAME in frames.without_frame(project, VIDEO, 0).instances

    @pytest.mark.parametrize(
        "draft",
        [
            study.set_specimens(FULL, {FRAME: SpecimenFacts("F-1")}),
            study.set_guide(FULL, "b", LandmarkGuide("The base")),
            study.set_recording(FULL, VIDEO, Recording(animals="any")),
            study.set_series(FULL, [WING, FRAME], WING),
            study.set_tolerance(FULL, Tolerance(3, "px")),
            replicates.add_replicate(FULL, FRAME, "2", Replicate()),
            annotations.make_annotation(FULL, FRAME, "a"),
        ],
    )
    def test_a_draft_with_a_fact_of_its_own_is_not_spare(self, draft):
        assert holds_all_of(draft, draft)
        assert not holds_all_of(FULL, draft)


def test_one_replicate_is_in_use_and_none_is_lost():
    second = replicates.use_replicate(FULL, WING, "second")
    wing = second.instances[WING]
    assert (wing.labels["a"].observer, wing.unlooked, list(wing.replicates)) == ("Ben", {"b"}, ["first"])
    assert replicates.use_replicate(second, WING, "first") == FULL
    assert list(
        replicates.labellings(replicates.remove_replicate(second, WING, "first").instances[WING])
    ) == ["second"]


def test_an_annotation_links_nothing():
    project = annotations.make_annotation(FULL, FRAME, "a")
    assert (FULL.links(FULL.pairs[0]), project.links(FULL.pairs[0])) == (["a"], [])
    assert project.instances[FRAME].annotations == {"a": Annotation("points", ((((5, 6),),),))}
    assert annotations.remove_annotations(project, FRAME).instances[FRAME].annotations == {}


def test_specimens_columns_are_listed_in_order():
    project = study.set_specimens(FULL, {FRAME: SpecimenFacts(columns={"age": "2", "sex": "m"})})
    assert study.specimen_columns(project) == ["sex", "site", "age"]
    assert study.remove_series(project).series is None


def test_a_deleted_track_is_kept_as_false_unless_it_has_labels():
    project = frames.remove_track(FULL, VIDEO, "other")
    assert project.tracks[VIDEO].track_names == ("fly",)
    false = project.false_tracks[VIDEO]
    assert (false.at(5)["1"][0, 0], false.at(700)["2"][0].tolist()) == (10, [2, 3, 1.5])
    assert frames.remove_track(FULL, VIDEO, "fly").false_tracks is FULL.false_tracks


def test_a_run_is_out_of_date_only_when_what_it_would_learn_has_changed():
    digest = labels_digest(FULL)
    assert labels_digest(edits.add_names(study.set_observer(FULL, "Ben"), ["d"])) == digest
    assert labels_digest(study.set_specimens(FULL, {FRAME: SpecimenFacts(excluded="")})) != digest
    found = edits.set_label(FULL, FRAME, "c", Keypoint(1, 1))
    assert labels_digest(edits.remove_keypoint(found, WING, "c")) != labels_digest(found)


@pytest.mark.parametrize(
    "edit",
    [
        lambda: study.set_guide(FULL, "unknown", LandmarkGuide()),
        lambda: study.set_recording(FULL, WING.image, Recording()),
        lambda: study.set_recording(FULL, VIDEO, Recording(animals=0)),
        lambda: study.set_recording(FULL, VIDEO, Recording(region=(5, 0, 1, 9))),
        lambda: study.set_series(FULL, [WING, WING], WING),
        lambda: study.set_series(FULL, [WING, FRAME], InstanceKey("other.png")),
        lambda: study.set_tolerance(FULL, Tolerance(0)),
        lambda: replicates.add_replicate(FULL, WING, "first", Replicate()),
        lambda: replicates.remove_replicate(FULL, WING, "first"),
        lambda: annotations.add_annotations(FULL, WING, {"line": Annotation("lines", (((),),))}),
    ],
)
def test_what_cannot_be_is_refused(edit):
    with pytest.raises(InputError):
        edit()
