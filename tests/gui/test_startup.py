import os
import subprocess
import sys

import pytest

from homolog_gui import app
from homolog_gui.shell import startup

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or Qt's libraries")


def launch(tmp_path, before="", **settings):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment.update(settings, XDG_DATA_HOME=str(tmp_path))
    imports = "import sys\nfrom homolog_gui import app\nfrom homolog_gui.shell import startup"
    code = f"{imports}\n{before}\nsys.exit(app.main([]))"
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )


@linux
def test_without_a_display_there_is_a_plain_message(tmp_path):
    result = launch(tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("Homolog cannot open its window. There is no display.")
    assert "homolog demo" in result.stderr


@linux
@pytest.mark.parametrize(
    ("library", "package", "failure"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0", ""),
        ("libEGL.so.1", "libegl1", "sys.modules['PySide6.QtGui'] = None"),
    ],
    ids=["Qt would abort", "Qt does not import"],
)
def test_a_missing_library_is_named_by_its_package(tmp_path, library, package, failure):
    before = f"startup._loads = lambda name: name != {library!r}\n{failure}"
    result = launch(tmp_path, before, QT_QPA_PLATFORM="absent")
    assert result.returncode == 1
    assert f"sudo apt install {package} " in result.stderr
    assert "Traceback" not in result.stderr


def test_the_plugins_of_another_opencv_are_ignored():
    environment = {
        "QT_QPA_PLATFORM_PLUGIN_PATH": "/env/site-packages/cv2/qt/plugins",
        "QT_PLUGIN_PATH": "/own",
    }
    startup.prepare_environment(environment)
    assert ("QT_QPA_PLATFORM_PLUGIN_PATH" in environment, environment["QT_PLUGIN_PATH"]) == (False, "/own")


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [(["--help"], 0, "PROJECT | LABELS | FOLDER"), (["absent.csv"], 2, "absent.csv was not found")],
)
def test_the_command_line_answers_without_a_window(capsys, arguments, status, text):
    with pytest.raises(SystemExit) as exit_:
        app.main(arguments)
    assert exit_.value.code == status
    assert text in "".join(capsys.readouterr())


def test_launching_loads_nothing_heavy(tmp_path):
    code = (
        "import sys, pathlib\nfrom homolog_gui.app import open_window\n"
        "open_window(pathlib.Path(sys.argv[1])).close()\n"
        "print(sorted({'scipy', 'onnxruntime'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stdout.strip()) == (0, "[]")


def test_qt_classes_are_defined_on_the_gui_thread_and_the_engine_is_imported_beside_it(tmp_path):
    code = """
import pathlib, sys, threading
from PySide6.QtWidgets import QApplication
from homolog_gui.app import open_window
from homolog_gui.shell.main_window import MainWindow

class Spy:
    def find_spec(name, *_):
        seen.add((name.partition(".")[0], threading.current_thread() is threading.main_thread()))

seen, MainWindow.prepare_panels = set(), lambda _: QApplication.exit()
window = open_window(pathlib.Path(sys.argv[1]))
sys.meta_path.insert(0, Spy)
QApplication.exec()
window.close()
for package in ("pyqtgraph", "homolog_gui", "homolog", "scipy"):
    print(*sorted(is_main for name, is_main in seen if name == package))
"""
    result = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stdout.split()) == (0, ["True", "True", "False", "False"])
