"""What each kind of evidence, and each learner, adds to matching."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from homolog.features import polar
from homolog.learning.folds import evenly
from homolog.project import Project
from homolog.settings import Settings
from homolog.tasks.matching import evidence, links
from homolog.tasks.matching.records import MatchingProgress
from homolog.tasks.matching.run import matching_steps

SETS = ("duck-turned", "mouse", "cars-clutter")
TEST_PAIRS = 40
KINDS = {
    "names": evidence.SAME_NAME,
    "appearance": (*polar.GROUPS, *evidence.SAME_VIEW),
    "place": (*evidence.PLACE, *evidence.STILLNESS),
    "the other links": (*evidence.WARPS, *evidence.VOTES, *evidence.REVERSE_WARPS),
}


def _with_test_pairs(folder: Path) -> Project:
    train, test = (read_split(folder, split) for split in ("train", "test"))
    tested = tuple(replace(pair, split="test") for pair in evenly(test.pairs, TEST_PAIRS))
    return replace(train, instances={**train.instances, **test.instances}, pairs=train.pairs + tested)


def _trained(project: Project, method: str, without: Collection[str] = ()) -> MatchingProgress:
    def priors(**options: bool) -> evidence.Priors:
        return {
            name: each for name, each in evidence.linking_priors(**options).items() if name not in without
        }

    with patch.object(links, "linking_priors", priors):
        *_, last = matching_steps(project, Settings(method))
    return last


def _column(project: Project) -> dict[str, float]:
    column = {}
    for method in ("ssvm", "krr"):
        last = _trained(project, method)
        figures = dict(last.curves["test"])
        for phase, _, step in last.report.phases:
            if phase != "Second look":
                column["Names and usual rotations" if step == 1 else phase] = figures[step]
    for kind, names in KINDS.items():
        column[f"Latent SSVM without {kind}"] = _trained(project, "ssvm", names).report.test
    return column


def run(data: Path) -> list[Table]:
    columns = []
    for name in SETS:
        project = _with_test_pairs(data / name)
        tested = {key for pair in project.pairs for key in (pair.a, pair.b)}
        instances = {key: each for key, each in project.instances.items() if key in tested}
        columns.append(_column(replace(project, instances=instances)))
    method = (
        f"F1 in % on up to {TEST_PAIRS} test pairs, taken evenly. The first rows are the phases of a run, as "
        "the Train step draws them. The last are trained again with one kind of a link's evidence left out; "
        "the atlas still uses appearance and shape to name the points."
    )
    rows = [[title, *(f"{column[title]:.1f}" for column in columns)] for title in columns[0]]
    return [Table("What each part adds to matching", method, ["", *SETS], rows)]
