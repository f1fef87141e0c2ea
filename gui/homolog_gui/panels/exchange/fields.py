"""The form in which the user supplies what a label file leaves unsaid."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRegularExpression, Qt, QTimer, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from homolog.formats.common.options import Options
from homolog.images.listing import IMAGE_SUFFIXES
from homolog.project.references import VIDEO_SUFFIXES
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

TYPING_PAUSE_MILLISECONDS = 350
ENCODINGS = {
    "Western (Windows)": None,
    "Western (old Mac)": "mac_roman",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Chinese (simplified)": "gb18030",
    "Chinese (traditional)": "cp950",
    "Japanese": "cp932",
    "Korean": "cp949",
}


def name_filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in suffixes)});;All files (*)"


class Answers(QWidget):
    """A row appears for an option once it has been asked for, and stays, so that it can be corrected."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._folder: Path | None = None
        self._images: dict[int, Path] = {}
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.changed)
        self.folder = _chooser("folder-open-outline")
        self.folder.clicked.connect(self._choose_folder)
        self.images = [_chooser("image-outline") for _ in range(2)]
        for index, button in enumerate(self.images):
            button.clicked.connect(partial(self._choose_image, index))
        self.image_width, self.image_height = (self.number_field("[0-9]{0,7}", "pixels") for _ in range(2))
        self.pixel_sizes = [self.number_field("[0-9]{0,7}[.,]?[0-9]*", "1") for _ in range(2)]
        self.encoding = QComboBox()
        self.encoding.addItems(list(ENCODINGS))
        self.encoding.currentIndexChanged.connect(self.changed)
        self._image_titles = [parts.label(wrap=False) for _ in self.images]
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._rows: dict[str, Sequence[QWidget]] = {
            "images_folder": [self.folder],
            "image_width": [self.image_width],
            "image_height": [self.image_height],
            "pixel_size": self.pixel_sizes,
            "encoding": [self.encoding],
        }
        self._lay_out()

    def _lay_out(self) -> None:
        for title, button in zip(self._image_titles, self.images, strict=True):
            self._form.addRow(title, button)
        titles = ("Images folder", "Image width", "Image height", "Moving pixel size", "Fixed pixel size")
        fields = [field for row in self._rows.values() for field in row]
        for text, field in zip((*titles, "Language of text"), fields, strict=True):
            self._form.addRow(text, field)
        for field in self.pixel_sizes:
            field.setToolTip(
                "The size of one pixel in the file's units, as Fiji's Image Properties shows it."
            )
        self.reset()

    def reset(self) -> None:
        for row in range(self._form.rowCount()):
            self._form.setRowVisible(row, False)
        self.hide()

    def ask(self, options: Collection[str], images: Sequence[str] = ()) -> None:
        for title, text in zip(self._image_titles, images, strict=False):
            title.setText(text)
        for field in (*self.images[: len(images)], *(f for o in options for f in self._rows.get(o, ()))):
            self._form.setRowVisible(field, True)
            self.show()

    @property
    def is_being_typed(self) -> bool:
        return self._pause.isActive()

    def options(self) -> Options:
        moving, fixed = map(number_in, self.pixel_sizes)
        width, height = number_in(self.image_width), number_in(self.image_height)
        return Options(
            images_folder=self._folder,
            images=[self._images[index] for index in sorted(self._images)],
            image_width=int(width) if width else None,
            image_height=int(height) if height else None,
            pixel_size=(moving or 1.0, fixed or 1.0) if moving or fixed else None,
            encoding=ENCODINGS[self.encoding.currentText()],
        )

    def number_field(self, pattern: str, placeholder: str) -> QLineEdit:
        """Its changes are announced once the typing pauses."""
        field = QLineEdit(placeholderText=placeholder)
        field.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), field))
        field.textChanged.connect(self._wait_for_more)
        return field

    def _wait_for_more(self) -> None:
        self._pause.start()

    def _choose_folder(self) -> None:
        if folder := self._workspace.ask_folder("Which folder holds the images?"):
            self._folder = folder
            self._show_choice(self.folder, folder)

    def _choose_image(self, index: int, _checked: bool = False) -> None:
        title = self._image_titles[index].text()
        if image := self._workspace.ask_open_path(
            title, name_filter("Images and videos", (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES))
        ):
            self._images[index] = image
            self._show_choice(self.images[index], image)

    def _show_choice(self, button: QPushButton, path: Path) -> None:
        room = button.width() - button.iconSize().width() - 36
        name = button.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, room)
        button.setText(f" {name.replace('&', '&&')}")
        button.setToolTip(parts.tooltip(str(path)))
        self.changed.emit()


def _chooser(icon: str) -> QPushButton:
    button = parts.button("Choose…", icon=icon)
    button.setAutoDefault(False)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button


def number_in(field: QLineEdit) -> float:
    """0 while it is empty or unfinished."""
    return float("0" + field.text().replace(",", "."))
