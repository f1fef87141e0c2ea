"""The `homolog-gui` command."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.cli.wildcards import expanded
from homolog.version import __version__
from homolog_gui.shell import startup

if TYPE_CHECKING:
    from homolog_gui.shell.main_window import MainWindow


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="homolog-gui",
        description="Label points on images, train a model on a few, and let it label the rest.",
        epilog="With no argument, the start screen opens. For work without a window, see `homolog --help`.",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PROJECT | LABELS | FOLDER",
        help="a .homolog project, a label file to import, a folder of images, the images, or a video",
    )
    parser.add_argument(
        "--sample",
        nargs="?",
        const="pairs",
        metavar="NAME",
        help="open a built-in sample: specimens, pairs (the default), video and others",
    )
    parser.add_argument("--version", action="version", version=f"homolog {__version__}")
    arguments = parser.parse_args(expanded(sys.argv[1:] if argv is None else argv))
    if arguments.sample and arguments.paths:
        parser.error("give either a path or --sample, not both")
    if arguments.sample:
        from homolog.sample.catalogue import SAMPLES

        samples = {sample.key: sample for sample in SAMPLES}
        if arguments.sample not in samples:
            parser.error(f"give either a path or --sample, which takes one of {', '.join(samples)}")
        arguments.sample = samples[arguments.sample]
    for path in arguments.paths:
        if not os.path.exists(path):
            parser.error(f"{path} was not found")
    return arguments


def open_window(folder: Path | None = None) -> "MainWindow":
    """Set the process up and show the window. `folder` holds its settings, drafts and log."""
    startup.prepare_environment(os.environ)
    application = startup.create_application()
    application.setApplicationName("Homolog")

    from platformdirs import user_data_path

    from homolog_gui.shell.main_window import MainWindow
    from homolog_gui.shell.runtime import Collector, preload

    window = MainWindow(folder or user_data_path("homolog", appauthor=False))
    window.errors.install()
    Collector(window.workspace.jobs, window).start()
    window.show()
    preload(window.workspace.jobs, window.prepare_panels)
    return window


def main(argv: Sequence[str] | None = None) -> int:
    startup.prepare_environment(os.environ)
    arguments = _parse(argv)
    try:
        window = open_window()
    except startup.StartupError as error:
        print(error, file=sys.stderr)
        return 1

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, QApplication.closeAllWindows))
    if arguments.sample:
        window.session.open_sample(arguments.sample)
    elif arguments.paths:
        QTimer.singleShot(0, lambda: window.session.open_paths(arguments.paths))
    return QApplication.exec()
