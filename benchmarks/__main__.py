"""Run the benchmarks and print the tables of docs/benchmarks.md."""

import argparse
from importlib import import_module
from pathlib import Path

NAMES = (
    "accuracy",
    "ablation",
    "lost",
    "placing_accuracy",
    "label_check",
    "noisy_labels",
    "papers",
    "matching",
    "placing",
    "tracking",
    "registration",
    "registration_calibration",
    "shapes",
    "ridge",
    "files",
    "window",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder of labelled sets; docs/benchmarks.md describes it"
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"there is no benchmark called {unknown[0]}")
    for name in arguments.names or NAMES:
        for table in import_module(f"benchmarks.{name}").run(arguments.data.resolve()):
            print(table.markdown(), flush=True)


if __name__ == "__main__":
    main()
