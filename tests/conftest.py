import os
from importlib import import_module

import cv2
import pytest
from threadpoolctl import threadpool_limits

import homolog
from dinov2_support import write_tiny_dinov2
from homolog.features import dinov2
from homolog.sample import sample_project
from homolog.tasks.placing.training_recipe import GuessingRecipe
from homolog_gui.shell.startup import library_advice
from sharing_support import made_once

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTEST_QT_API"] = "pyside6"
# The tests run on every core already. The variables are for libraries and processes that start later.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
threadpool_limits(1)
cv2.setNumThreads(1)


def _why_no_qt():
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        if os.environ.get("CI"):
            raise
        return library_advice() or str(error)
    return ""


WHY_NO_QT = _why_no_qt()
pytest_plugins = [] if WHY_NO_QT else ["pytestqt.plugin", "gui_support"]
collect_ignore = ["gui", "workflows"] if WHY_NO_QT else []


def pytest_terminal_summary(terminalreporter):
    if WHY_NO_QT:
        terminalreporter.write_line(f"The window's tests were skipped. {WHY_NO_QT}", yellow=True)


@pytest.fixture(autouse=True)
def private_caches(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp() / "descriptors"
    monkeypatch.setattr("homolog.images.cache.default_folder", lambda: folder)
    monkeypatch.setattr("homolog.atomic.receipts_folder", lambda: folder.with_name("written"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty Hugging Face cache; the function returned puts weights into it."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = tmp_path / "hub" / "models--facebook--dinov2-small"
    return lambda: write_tiny_dinov2(repository / "snapshots" / dinov2.BACKBONE.weights.revision)


@pytest.fixture
def downloads(hub, monkeypatch):
    """The downloads that are asked for. Each brings a tiny network."""
    calls = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *names, **_: (calls.append(names), hub()))
    return calls


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Learning from unlabelled images takes many times as long, so only tests that are about it do."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("guessing"):
            patch.setattr(GuessingRecipe, "room", lambda *_: 0)
        return (yield)


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    """The built-in sample. Its images are shared, so a test must not change them."""
    return made_once(tmp_path_factory.getbasetemp(), "leaves", sample_project)


@pytest.fixture(scope="session")
def leaf_model(tmp_path_factory, leaves):
    return made_once(tmp_path_factory.getbasetemp(), "leaf-model", lambda _: homolog.train(leaves))
