"""Ways to begin, and the work that the user can go back to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QMessageBox, QPushButton, QScrollArea, QToolButton, QWidget

from homolog.sample.catalogue import SAMPLES, Sample
from homolog_gui.state.session import Session
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.header import logo

WIDTH = 860


def _glyph(icon: str, role: str, side: int) -> QToolButton:
    """An icon that follows the theme, which a label's pixmap would not."""
    glyph = QToolButton()
    glyph.setIcon(theme.icon(icon, role))
    glyph.setIconSize(QSize(side, side))
    glyph.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    glyph.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return glyph


def _card(icon: str, title: str, text: str, slot: Callable[[], object]) -> QPushButton:
    card = parts.button("", slot)
    card.setProperty("role", "card")
    card.setAccessibleName(title)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    items = (
        parts.row(_glyph(icon, "accent", 28), None),
        parts.label(title, "heading"),
        parts.label(text, "muted"),
    )
    card.setLayout(parts.column(*items, None, margin=14, spacing=5))
    return card


class StartScreen(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session = session
        self.samples = {sample.key: self._sample_button(sample) for sample in SAMPLES}
        self.folder = _card(
            "folder-image",
            "Open a folder",
            "Put the same landmarks on every specimen in it.",
            session.choose_folder,
        )
        self.images = _card(
            "image-multiple-outline",
            "Open images or a video",
            "A pair or a series to align, or animals to track.",
            session.choose_images,
        )
        self.pairs = _card(
            "link-variant",
            "Open image pairs",
            "Link points in a folder of pairs, then match new ones.",
            partial(session.choose_folder, "pairs"),
        )
        self.labels = _card(
            "import", "Import labels", "TPS, CSV, DeepLabCut, SLEAP, COCO and more.", session.import_labels
        )
        self._rows = parts.column(spacing=6)
        self._listed: list[QWidget] = []
        self.setWidget(parts.holder(parts.row(None, self._content(), None, margin=20)))
        session.recent_changed.connect(self._list_work)
        self._list_work()

    def _sample_button(self, sample: Sample) -> QPushButton:
        button = parts.button(sample.title, partial(self._session.open_sample, sample), tip=sample.summary)
        button.setIcon(theme.icon(sample.icon, "accent"))
        button.setIconSize(QSize(22, 22))
        button.setText(f" {sample.title}")
        parts.set_role(button, "chip")
        return button

    def _content(self) -> QWidget:
        tagline = parts.label(
            "Label a few images. Homolog learns which points correspond.", "muted", wrap=False
        )
        title = parts.row(
            logo(58), parts.column(parts.label("Homolog", "display"), tagline, spacing=0), None, spacing=16
        )
        hint = parts.label(
            "Or drop a folder, images, a video, a label file or a project anywhere in this window.", "muted"
        )
        self.project = parts.button("Open project…", self._session.open_project, icon="folder-open-outline")
        recent = parts.row(parts.label("Recent work", "title", wrap=False), None, self.project)
        cards = parts.row(self.folder, self.pairs, self.images, self.labels, spacing=12)
        samples = parts.column(
            parts.label("Try a sample", "title"), parts.row(*self.samples.values(), spacing=8)
        )
        layout = parts.column(
            None,
            title,
            parts.column(cards, hint),
            samples,
            parts.column(recent, self._rows),
            None,
            spacing=22,
        )
        layout.setStretch(5, 2)
        content = parts.holder(layout)
        content.setFixedWidth(WIDTH)
        return content

    def _list_work(self) -> None:
        while self._listed:
            old = self._listed.pop()
            self._rows.removeWidget(old)
            old.hide()
            old.deleteLater()
        if self._session.is_open:
            return
        self._listed = [
            *(
                self._row(draft.path, draft.title, f"Unsaved work from {draft.when}", draft=True)
                for draft in self._session.store.drafts()
            ),
            *(self._row(path, path.stem, str(path.parent), draft=False) for path in self._session.recent()),
        ] or [parts.label("Your projects will be listed here, saved or not.", "muted")]
        for row in self._listed:
            self._rows.addWidget(row)

    def _row(self, path: Path, title: str, detail: str, *, draft: bool) -> QWidget:
        glyph = _glyph("history", "warning", 18) if draft else _glyph("file-outline", "muted", 18)
        name: QLabel = parts.ElidedLabel(title, "heading")
        reopen = parts.button("Recover" if draft else "Open", partial(self._session.open_project, path))
        reopen.setMinimumWidth(84)
        if draft:
            remove = parts.tool_button(
                "trash-can-outline", "Delete this work", partial(self._discard, path, title)
            )
        else:
            remove = parts.tool_button("close", "Take off this list", partial(self._session.forget, path))
        layout = parts.row(
            glyph, name, parts.ElidedLabel(detail, "muted"), reopen, remove, margin=5, spacing=8
        )
        layout.setStretch(1, 2)
        layout.setStretch(2, 3)
        frame = QFrame()
        frame.setProperty("role", "card")
        frame.setLayout(layout)
        return frame

    def _discard(self, path: Path, title: str) -> None:
        box = parts.message_box(self, "Delete unsaved work", f"Delete the unsaved work on {title} for good?")
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        delete = box.addButton("Delete", QMessageBox.ButtonRole.DestructiveRole)
        delete.clicked.connect(lambda: self._session.forget(path))
        box.open()
