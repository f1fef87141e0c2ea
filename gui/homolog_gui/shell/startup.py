"""Says plainly why a window cannot open, where Qt alone would abort. Imports no Qt until it must."""

import ctypes
import os
import sys
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

# What Qt needs on Linux: each library, its Debian or Ubuntu package, and its Fedora package.
LIBRARIES = {
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
}
WITHOUT_A_WINDOW = "The command line needs no window: try `homolog demo`."


class StartupError(Exception):
    """The window cannot open. The text says what to do."""


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def library_advice() -> str:
    """How to install the system libraries that Qt lacks; empty if it has them all."""
    missing = [
        names for library, names in LIBRARIES.items() if sys.platform == "linux" and not _loads(library)
    ]
    if not missing:
        return ""
    debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing, strict=True))
    return (
        "Qt needs system libraries that are missing. Install them with\n"
        f"  sudo apt install {debian}    (Debian, Ubuntu)\n"
        f"  sudo dnf install {fedora}    (Fedora)"
    )


def _explain(cause: str) -> str:
    return "\n".join(filter(None, (f"Homolog cannot open its window. {cause}".strip(), WITHOUT_A_WINDOW)))


def prepare_environment(environment: MutableMapping[str, str]) -> None:
    """Run before NumPy, OpenCV or Qt is imported."""
    # The opencv-python package points these at its own copy of Qt, which ours cannot load.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in environment.get(name, "").replace("\\", "/").split("/"):
            del environment[name]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        environment.setdefault(name, str(max(cores - 1, 1)))  # one core is left for the window


def _check_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    needs_display = sys.platform == "linux" and (not platform or platform.startswith(("xcb", "wayland")))
    if needs_display and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        cause = "There is no display. Run it on a desktop, over `ssh -X`, or install xvfb for `xvfb-run`."
        raise StartupError(_explain(f"{cause}\n{library_advice()}"))


def create_application() -> "QApplication":
    _check_display()
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QFontDatabase
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        advice = library_advice() or f"Qt does not load ({error}). Reinstall the PySide6-Essentials package."
        raise StartupError(_explain(advice)) from error

    def leave_before_qt_aborts(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            names = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
            values = ", ".join(f"{name}={os.environ[name]}" for name in names if name in os.environ)
            cause = library_advice() or f"The display does not answer. Check these settings: {values}"
            print(_explain(cause), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(leave_before_qt_aborts)
    try:
        application = cast("QApplication | None", QApplication.instance()) or QApplication(sys.argv[:1])
    finally:
        qInstallMessageHandler(None)
    if not QFontDatabase.families():
        print("Homolog found no fonts. Install one, such as the package fonts-dejavu-core.", file=sys.stderr)
    return application
