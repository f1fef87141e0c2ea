"""Run the benchmarks and print the tables of docs/benchmarks.md."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.common import is_commit

NAMES = (
    "accuracy",
    "matching_ablation",
    "lost",
    "placing_accuracy",
    "placing_ablation",
    "unlabelled",
    "confidence",
    "shrinkage",
    "label_check",
    "noisy_labels",
    "papers",
    "matching",
    "placing",
    "tracking",
    "tracking_confidence",
    "smoothing",
    "registration",
    "registration_calibration",
    "series",
    "transfer",
    "shapes",
    "ridge",
    "files",
    "window",
)
BESIDE_A_RELEASE = ("matching", "placing", "tracking", "registration")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder of labelled sets; docs/benchmarks.md describes it"
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    parser.add_argument(
        "--release", metavar="COMMIT", help=f"a git commit to time too, in {', '.join(BESIDE_A_RELEASE)}"
    )
    arguments = parser.parse_intermixed_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"there is no benchmark called {unknown[0]}")
    if arguments.release is not None and not is_commit(arguments.release):
        parser.error(f"{arguments.release} is not a commit of this repository")
    for name in arguments.names or NAMES:
        options = {"release": arguments.release} if name in BESIDE_A_RELEASE else {}
        for table in import_module(f"benchmarks.{name}").run(arguments.data.resolve(), **options):
            print(table.markdown(), flush=True)


if __name__ == "__main__":
    main()
