"""`homolog match`."""

import argparse
import sys
from pathlib import Path

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, check_outputs, warn


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "match",
        "link two images, with or without given points",
        "On a side without a points file, the model places its landmarks or proposes points itself. It never "
        "sees the names or order of given points; they only label the rows.",
        "homolog match model.npz a.png b.png -o links.csv --plot links.png",
    )
    parser.add_argument("model", metavar="MODEL", help="a model from 'homolog train' or from the window")
    parser.add_argument("a", metavar="A", help="the first image")
    parser.add_argument("b", metavar="B", help="the second image")
    for side in "ab":
        text = f"the points in {side.upper()}: a CSV with columns x,y (default: the model finds them)"
        parser.add_argument(f"--points-{side}", metavar="FILE", help=text)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the links as CSV (default: print them)")
    parser.add_argument("--plot", metavar="PICTURE", help="draw the links on the two images (.png, .jpg)")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from homolog.formats import read_points
    from homolog.formats.spreadsheet import csv_line
    from homolog.images.loading import writable_suffix, write_image
    from homolog.project import Instance, InstanceKey, Keypoint, image_key
    from homolog.reports.links import link_rows, pose_sentence, predicted_links, write_links
    from homolog.reports.pictures import draw_links

    check_outputs([args.output, args.plot], [args.model, args.a, args.b, args.points_a, args.points_b])
    if args.plot:
        writable_suffix(args.plot)
    model = open_model(args)
    sides, given = [], []
    for image, path in ((args.a, args.points_a), (args.b, args.points_b)):
        names, points = ([], np.empty((0, 2))) if path is None else read_points(path, image)
        labels = {name: Keypoint(x, y) for name, (x, y) in zip(names, points.tolist(), strict=True)}
        sides.append(Instance(InstanceKey(image_key(image)), labels))
        given.append(None if path is None else points)
    a, b = sides
    matches = model.match(a.image, given[0], b.image, given[1])
    # Two files that merely number their rows would seem to share names, so nothing is called right or wrong.
    found = predicted_links(a, b, matches, judge=False)
    if args.output:
        write_links(args.output, [found])
    else:
        sys.stdout.writelines(map(csv_line, link_rows([found], Path.cwd())))
    if args.plot:
        write_image(args.plot, draw_links(found))
    count = found.count("predicted")
    if matches.lost:
        warn(pose_sentence(matches))
    pose = f" {pose_sentence(matches)}" if count and not matches.lost else ""
    print(
        f"Linked {count} of {len(found.links)} points.{pose}", file=sys.stdout if args.output else sys.stderr
    )
    return 0
