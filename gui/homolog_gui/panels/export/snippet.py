"""The lines of Python that use an exported model."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from homolog.model import Model
from homolog.project import Instance
from homolog_gui.widgets.parts import button, column, label, row

MOST_POINTS = 200
MATCHING = """
links = model.match(image_a, points_a, image_b, points_b)
print(links.points_a, links.points_b)  # as given; for None, those that the model found
print(links.partner)  # for each point of A, its index among those of B, or -1 for none
print(links.confidence, links.rotation, links.scale)
"""
PLACING = """
found = model.place({})  # all the named keypoints, on a bare image
print(found.names, found.points, found.confidence)
"""


def python_lines(model: Model, path: str, sides: Sequence[Instance]) -> str:
    """The lines use the image on screen, or the pair, so that they run as they are."""
    code = f"import homolog\n\nmodel = homolog.load_model({path!r})\n\n"
    if model.placer is not None and len(sides) == 1:
        return f"{code}image = {sides[0].image!r}\n{PLACING.format('image')}"
    inputs = [(side.image, side.points()[:MOST_POINTS].round(1).tolist() or None) for side in sides]
    if len(inputs) != 2:
        inputs = [("a.png", None), ("b.png", None)]
    for letter, (image, points) in zip("ab", inputs, strict=True):
        code += f"image_{letter} = {image!r}\npoints_{letter} = {points}\n"
    return code + MATCHING + PLACING.format("image_b") * (model.placer is not None)


class SnippetDialog(QDialog):
    def __init__(self, state: str, code: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Use the model from Python")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.code = QPlainTextEdit(code, readOnly=True, tabChangesFocus=True)
        self.code.setAccessibleName("Python code")
        self.code.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.code.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.copy_button = button("Copy", self._copy, icon="content-copy")
        close = button("Close", self.accept, primary=True)
        hint = label("Load it in this window later, or use it from Python, with no window:", "muted")
        buttons = row(self.copy_button, None, close)
        self.setLayout(column(label(state, "heading"), hint, self.code, buttons, margin=16))
        close.setDefault(True)
        self.resize(760, 450)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.code.toPlainText())
        self.copy_button.setText(" Copied")
