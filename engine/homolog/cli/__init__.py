"""The `homolog` command. Each module adds one subcommand, and imports the engine only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

from homolog.atomic import Guard
from homolog.cli import (
    agreement,
    convert,
    demo,
    evaluate,
    match,
    place,
    register,
    series,
    shapes,
    train,
    wildcards,
)
from homolog.cli.terminal import warn
from homolog.errors import HomologError
from homolog.version import __version__

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    words = sys.argv[1:] if argv is None else argv
    args = parser.parse_args(convert.with_bare_accept_filled(wildcards.expanded(words)))
    if (output := getattr(args, "output", None)) and any(output in wildcards.matches(word) for word in words):
        parser.error(f"{output} matches a wildcard, and would be written over. Give the result another name.")
    if "run" not in args:
        parser.print_help(sys.stderr)
        return 2
    _print_any_name()
    try:
        status = _run_guarded(args)
        sys.stdout.flush()
    except HomologError as error:
        print(f"homolog: error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status


def _run_guarded(args: argparse.Namespace) -> int:
    """Whatever a command writes, through whichever flag, is under this guard."""
    # What `convert` wrote may be the last copy of a person's labels.
    guard = Guard(maker="" if args.command == "convert" else f"homolog {args.command}")
    try:
        with guard:
            return int(args.run(args))
    finally:
        for note in guard.notes:
            warn(note)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="homolog",
        description="Learn which points correspond between images, from a few labelled ones.",
        epilog="Start with 'homolog demo'. 'homolog COMMAND --help' explains a command, "
        "and 'homolog-gui' opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"homolog {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for command in (demo, train, evaluate, match, place, register, series, shapes, agreement, convert):
        command.add_parser(subparsers)
    return parser


def _print_any_name() -> None:
    """A keypoint's name may have letters that the terminal's encoding lacks."""
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
