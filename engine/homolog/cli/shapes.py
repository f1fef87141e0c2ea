"""`homolog shapes`: Procrustes analysis and principal components of labelled specimens."""

import argparse
from typing import TYPE_CHECKING

from homolog.cli.terminal import Subparsers, add_command, check_outputs, warn

if TYPE_CHECKING:
    from homolog.tasks.shapes import ShapeAnalysis

_LISTED = 5


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "shapes",
        "superimpose the specimens, and find their outliers and principal components",
        "Missing landmarks are estimated, and curves become sliding semilandmarks. Sizes are in the "
        "scale's unit, or in pixels where no image has a scale.",
        "homolog shapes wings.tps -o shapes.csv",
    )
    add = parser.add_argument
    add("labels", metavar="LABELS", help="a project or a label file")
    add("-o", "--output", metavar="FILE", help="write each specimen's size, distance and scores as CSV")
    add("--aligned", metavar="FILE", help="write the Procrustes coordinates as CSV, with y up")
    add("--measurements", metavar="FILE", help="write the project's distances, angles and curves' lengths")
    add("--curves", metavar="FILE", help="a CSV with the columns image,curve,x,y")
    add("--specimens", metavar="FILE", help="a CSV or workbook with IDs, groups, scales and exclusions")
    add("--reflect", action="store_true", help="mirror the specimens that are mirror images of most")
    add("--no-curves", action="store_true", help="analyse the landmarks alone")
    add("--no-slide", action="store_true", help="leave semilandmarks evenly spaced")
    add("--predictions", action="store_true", help="analyse a project's suggestions beside its labels")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.formats.common.options import Options
    from homolog.formats.reading import read_steps
    from homolog.formats.specimens.reading import with_specimen_table
    from homolog.learning.progress import finish
    from homolog.project.predictions import predicted_points
    from homolog.reports.shapes import write_aligned, write_measurements, write_scores
    from homolog.tasks.shapes import analyse_shapes
    from homolog.tasks.shapes.specimens import analysed_part

    reading = finish(read_steps([args.labels], None, Options(), args.curves))
    whole, table_notes = with_specimen_table(reading.project, args.specimens)
    # A table of predictions is analysed whole, with its curves.
    predictions = args.predictions or bool(predicted_points(whole)) or None
    project, _ = analysed_part(whole, predictions, not args.no_curves)
    inputs = [args.labels, args.curves, args.specimens, *project.files()]
    check_outputs([args.output, args.aligned, args.measurements], inputs)
    for remark in (*reading.notes, *table_notes):
        warn(remark)
    analysis = analyse_shapes(
        whole,
        reflect=args.reflect,
        curves=not args.no_curves,
        slide=not args.no_slide,
        predictions=predictions,
    )
    notes = write_measurements(args.measurements, project) if args.measurements else ()
    for note in dict.fromkeys([*analysis.notes, *notes]):
        warn(note)
    if args.output:
        write_scores(args.output, analysis, project)
    if args.aligned:
        write_aligned(args.aligned, analysis, project)
    print(_summary(analysis))
    if written := [path for path in (args.output, args.aligned, args.measurements) if path]:
        print(f"Wrote {', '.join(written)}.")
    return 0


def _summary(analysis: "ShapeAnalysis") -> str:
    lines = [analysis.summary]
    if shares := [f"PC{n} {share:.1%}" for n, share in enumerate(analysis.explained[:_LISTED], 1)]:
        lines.append(f"Variance: {', '.join(shares)}.")
    outliers = analysis.outliers
    lines.append(f"Farthest from the mean shape ({outliers.sum():,} beyond the usual range):")
    for row in analysis.distances.argsort()[::-1][:_LISTED]:
        mark = "  outlier" * int(outliers[row])
        lines.append(f"  {analysis.distances[row]:.4f}  {analysis.specimens[row].title}{mark}")
    return "\n".join(lines)
