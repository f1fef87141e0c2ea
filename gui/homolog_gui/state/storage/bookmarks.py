"""Reopens a project at the image or pair where the user left it."""

from pathlib import Path

from PySide6.QtCore import QSettings

from homolog_gui.state.document import Document
from homolog_gui.state.storage.store import digest


def _key(file: Path) -> str:
    return f"bookmarks/{digest(str(file))}"


def remember(settings: QSettings, file: Path, document: Document) -> None:
    keys = list(document.project.instances)
    settings.setValue(_key(file), " ".join(str(keys.index(key)) for key in document.view))


def restore(settings: QSettings, file: Path, document: Document) -> None:
    keys, words = list(document.project.instances), str(settings.value(_key(file), "")).split()
    if len(words) in (1, 2) and all(word.isdecimal() and int(word) < len(keys) for word in words):
        document.show([keys[int(word)] for word in words])
