"""`homolog agreement`: how well two labellings of the same images agree."""

import argparse
import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from homolog.cli.terminal import Subparsers, add_command, warn

if TYPE_CHECKING:
    from homolog.project import Project
    from homolog.tasks.agreement.files import FileAgreement

_NAMED = 10


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "agreement",
        "compare two labellings of the same images",
        "Gives each landmark's error, and as shapes the variance kept, the repeatability and the shift of "
        "the mean, with intervals. Predictions count wherever a file has no label.",
        "homolog agreement by-hand.tps placed.csv",
    )
    add = parser.add_argument
    add("a", metavar="A", help="the reference: a project or a label file")
    add("b", metavar="B", help="the labelling that is compared with it")
    add("--reflect", action="store_true", help="mirror the specimens that are mirror images of most")
    add("--json", action="store_true", help="print the figures as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.reports.agreement import agreement_json
    from homolog.tasks.agreement import compare_projects

    titles = args.a, args.b
    a, b = _named_alike(_read(args.a), _read(args.b), titles)
    found = compare_projects(a, b, titles, reflect=args.reflect)
    agreement, notes = found.agreement, list(_notes(found, titles))
    for note in notes:
        warn(note)
    if args.json:
        only = {
            side: {**each._asdict(), "points": points}
            for side, each, points in zip(
                ("only_a", "only_b"), found.only, (agreement.only_a, agreement.only_b), strict=True
            )
        }
        print(json.dumps({**agreement_json(agreement), **only, "notes": notes}, indent=2))
    else:
        print("\n".join(_summary(found)))
    return 0


def _read(path: str) -> "Project":
    from homolog.formats.common.options import Options
    from homolog.formats.reading import read_steps
    from homolog.learning.progress import finish

    reading = finish(read_steps([path], None, Options(), None))
    for remark in reading.remarks:
        warn(f"{path}: {remark}")
    return reading.project


def _named_alike(a: "Project", b: "Project", titles: tuple[str, str]) -> tuple["Project", "Project"]:
    """A TPS file only numbers its landmarks. They take the other side's names where that is beyond doubt."""
    from homolog.formats.numbering import is_only_numbered, propose_naming, with_naming
    from homolog.learning.progress import finish

    sides = [a, b]
    for side in (0, 1):
        named, numbered = sides[1 - side], sides[side]
        if is_only_numbered(named, numbered) and set(named.names).isdisjoint(numbered.names):
            proposed = finish(propose_naming(named, numbered))
            if proposed.is_sure:
                sides[side] = with_naming(named, numbered, proposed.names)
                warn(f"The numbers in {titles[side]} stand for the other file's names. {proposed.reason}")
    return sides[0], sides[1]


def _notes(found: "FileAgreement", titles: tuple[str, str]) -> Iterator[str]:
    from homolog.tasks.agreement.superimposing import listed

    for title, only in zip(titles, found.only, strict=True):
        for noun, own in zip(("image", "instance", "name"), only, strict=True):
            if own:
                count = f"{len(own):,} {noun}{'s are' if own[1:] else ' is'}"
                yield f"{count} only in {title}: {listed(own, _NAMED)}."
    if found.excluded:
        yield f"Excluded in the specimen table: {listed(found.excluded, _NAMED)}."
    yield from found.agreement.one_sided(titles)
    yield from found.agreement.notes


def _summary(found: "FileAgreement") -> Iterator[str]:
    from homolog.reports.agreement import anova_cells, landmark_cells, main_figures
    from homolog.tasks.agreement.verdict import verdict_of
    from homolog.training.placing_report import length_text

    agreement = found.agreement
    verdict = verdict_of(agreement, "B")
    yield (
        f"{len(agreement.specimens):,} specimens and {len(agreement.landmarks):,} landmarks in common: "
        f"{agreement.points:,} points."
    )
    mean, *shape = main_figures(agreement)
    median = "Median error", length_text(agreement.median, agreement.unit), ""
    for cells in (
        [("", "", "95% interval"), mean, median, *shape],
        anova_cells(agreement.shape.anova),
        landmark_cells(agreement),
    ):
        yield ""
        yield from _in_columns(cells)
    yield f"\n{verdict.headline}. {verdict.meaning}"


def _in_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([first.ljust(widths[0]), *cells]).rstrip()
