"""The lines of Python that use an exported model."""

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from homolog.model import Model
from homolog.project import Instance
from homolog_gui.widgets.parts import button, column, label, row

MOST_POINTS = 3


def python_lines(model: Model, path: str, pair: tuple[Instance, Instance] | None) -> str:
    """With a pair, the lines use its images and its first points, so that they run as they are."""
    images = [side.image for side in pair] if pair else ["a.png", "b.png"]
    points = (
        [side.points()[:MOST_POINTS].round(1).tolist() for side in pair]
        if pair
        else [[[10, 20], [80, 40]]] * 2
    )
    lines = ["import homolog", "", f"model = homolog.load_model({path!r})"]
    for side, image, rows in zip("ab", images, points, strict=True):
        lines += [f"image_{side} = {image!r}", f"points_{side} = {rows}  # x, y of each point, in any order"]
    lines += [
        "links = model.match(image_a, points_a, image_b, points_b)",
        "print(links.partner, links.confidence)  # an index into points_b, or -1 for no partner",
    ]
    if model.placer is not None:
        lines += [
            "found = model.place(image_b)  # all the named keypoints, on a bare image",
            "print(found.names, found.points)",
        ]
    return "\n".join(lines) + "\n"


class Snippet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.code = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.code.setAccessibleName("Python code")
        self.code.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.code.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.code.setPlaceholderText("Train or load a model to see the lines that use it.")
        self.copy_button = button("Copy", self._copy, icon="content-copy")
        heading = row(label("Use the model from Python", "heading", wrap=False), None, self.copy_button)
        self.setLayout(column(heading, self.code, margin=10, spacing=6))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.code.toPlainText())
