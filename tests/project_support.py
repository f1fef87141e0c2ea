"""A project in which every field of every record says something."""

from dataclasses import replace

import numpy as np

from formats_support import key
from homolog.project import (
    Annotation,
    Curve,
    CurveDefinition,
    ImageSeries,
    Instance,
    InstanceKey,
    Keypoint,
    LandmarkGuide,
    Measure,
    Pair,
    Project,
    Proposal,
    Recording,
    Replicate,
    Scale,
    Smoothing,
    SpecimenFacts,
    Tolerance,
    Tracks,
    frame_key,
)
from homolog.project.renamings import Renaming
from homolog.project.runs import LoadedModel

POSE = np.array([[1, 2, 0.5], [np.nan] * 3], np.float32)
SQUARE, HOLE = ((0, 0), (9, 0), (9, 9), (0, 9)), ((2, 2), (4, 2), (3, 4))


def full(folder):
    video = str(folder / "clip #1.mp4")
    wing, frame = key(folder, "wing.png"), InstanceKey(frame_key(video, 0), "fly")
    vein = Curve(((1, 2), (2, 2.5), (3, 4)), (0, 2), None, "corrected", "Ana", "run-1", ((1, 2), (3, 4)))
    instances = [
        Instance(
            wing,
            labels={
                "a": Keypoint(1, 2, True, None, 0.5, "accepted", "Ana", "run-1", Proposal(1, 2, 0.9, 0.5)),
                "b": Keypoint(3, 4, False, origin="corrected", proposed=Proposal(5, 6)),
            },
            notes={"TPS ID": "7"},
            curves={"vein": vein},
            suggested_curves={"edge": Curve(((0, 0), (9, 0), (5, 5)), confidence=0.75, run="run-2")},
            unlooked=frozenset({"c"}),
            unlooked_curves=frozenset({"edge"}),
            replicate="first",
            replicates={
                "second": Replicate({"a": Keypoint(2, 2, observer="Ben")}, {"vein": vein}, frozenset("b"))
            },
            specimen=SpecimenFacts("W-1", {"sex": "f", "site": "=north"}, "torn", blind_check=True),
            annotations={"spot": Annotation("areas", ((SQUARE, HOLE),), {"class": {"name": "Tumor"}})},
        ),
        Instance(frame, {"a": Keypoint(5, 6)}, {"b": Keypoint(7, 8, True, 0.5, 1.5, run="run-2")}),
    ]
    tracks = Tracks(("a", "b")).with_frames([(3, {"fly": POSE}), (700, {"other": POSE + 1})])
    return Project(
        {instance.key: instance for instance in instances},
        pairs=(Pair(wing, frame, "test", unfinished=True, moving="b", to_match=True),),
        names=("a", "b", "c"),
        colours={"a": "#102030"},
        palette={"c": 7},
        skeleton=(("a", "b"),),
        sizes={wing.image: (80, 60), video: (64, 48)},
        scales={wing.image: Scale(0.5, "µm"), video: Scale(2, "mm")},
        curves={"vein": CurveDefinition(False, "a", "b", 12, "edge"), "edge": CurveDefinition(closed=True)},
        measures=(Measure("length", ("a", "b")),),
        tracks={video: tracks.by_run("run-2", 3, 4)},
        workflow="video",
        observer="Ana",
        guides={"a": LandmarkGuide("The tip", b"\x89PNG\xff", (4, 5)), "vein": LandmarkGuide("The longest")},
        table_columns=("sex", "site", "age"),
        declined_images=("photos/ruler.png",),
        recordings={video: Recording("f00d", (1, 2, 30, 40), 2, further=9, awaits_renumbering=True)},
        smooths_exports=True,
        due={video: 701},
        smoothing=Smoothing(0.5, 2, 3),
        false_tracks={video: Tracks(("a", "b")).with_frames([(5, {"1": POSE + 9})])},
        series=ImageSeries((frame, wing), wing, "DAPI"),
        tolerance=Tolerance(0.2, "mm"),
        loaded_model=LoadedModel("theirs.npz", (Renaming("first", "a"),)),
        renamings=(Renaming("first", "a"), Renaming("rib", "vein", is_curve=True)),
    )


def plain(project):
    """All of a project in a form that `==` compares whole: with its order, its poses and its runs."""

    def poses(tracks):
        found = {
            (n, name): np.nan_to_num(p, nan=-1).tolist()
            for n, at in tracks.frames()
            for name, p in at.items()
        }
        return tracks.names, tracks.searched, tracks.runs, found

    return (
        replace(project, tracks={}, false_tracks={}, runs=()),
        [(own, list(each.labels)) for own, each in project.instances.items()],
        list(project.curves),
        [
            {video: poses(each) for video, each in part.items()}
            for part in (project.tracks, project.false_tracks)
        ],
        [
            (run.id, run.title, run.created, run.settings, run.curves, run.report, run.model, run.renamings)
            for run in project.runs
        ],
    )
