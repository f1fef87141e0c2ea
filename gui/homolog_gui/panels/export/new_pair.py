"""Bringing in two images for the current model to match."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit

from homolog.batch.new_pair import NewPairSide, read_side, with_pair
from homolog.errors import HomologError
from homolog.images.listing import IMAGE_SUFFIXES
from homolog.model import Model
from homolog.project import image_key
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import button, column, disable_because, label, row, tool_button

IMAGE_FILTER = f"Images ({' '.join('*' + suffix for suffix in IMAGE_SUFFIXES)});;All files (*)"
POINTS_FILTER = "Tables (*.csv *.tsv *.txt);;All files (*)"


class NewPairDialog(QDialog):
    def __init__(self, workspace: Workspace, model: Model) -> None:
        super().__init__(workspace.window)
        self.setWindowTitle("Match a new pair")
        self.setMinimumWidth(520)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = workspace
        fallback = "the model places its landmarks" if model.placer else "the model finds points itself"
        self.images = [QLineEdit(), QLineEdit()]
        self.points = [QLineEdit(placeholderText="Optional"), QLineEdit(placeholderText="Optional")]
        grid = self._file_fields()
        self.problem = label(role="warning")
        self.match_button = button("Match", self._match, primary=True)
        self.match_button.setDefault(True)
        hint = label(f"Points are a table with columns x and y. Without one, {fallback}.", "muted")
        self.setLayout(
            column(
                grid,
                hint,
                self.problem,
                row(None, button("Cancel", self.reject), self.match_button),
                margin=16,
            )
        )
        self._refresh()

    def _file_fields(self) -> QGridLayout:
        grid = QGridLayout()
        fields = []
        for letter, image, points in zip("AB", self.images, self.points, strict=True):
            fields.append((f"Image {letter}", image, IMAGE_FILTER))
            fields.append((f"Points in {letter}", points, POINTS_FILTER))
        for line, (title, field, filters) in enumerate(fields):
            field.setAccessibleName(title)
            field.textChanged.connect(self._refresh)
            browse = partial(self._browse, title, field, filters)
            grid.addWidget(label(title, wrap=False), line, 0)
            grid.addWidget(field, line, 1)
            grid.addWidget(tool_button("folder-open-outline", "Choose the file", browse), line, 2)
        return grid

    def _browse(self, title: str, field: QLineEdit, filters: str) -> None:
        if path := self._workspace.ask_open_path(title, filters):
            field.setText(str(path))

    def _refresh(self) -> None:
        disable_because(
            self.match_button, None if all(field.text() for field in self.images) else "Choose both images."
        )

    def _match(self) -> None:
        files = [
            (image_key(image.text()), points.text())
            for image, points in zip(self.images, self.points, strict=True)
        ]
        disable_because(self.match_button, "Working…")
        self._workspace.jobs.call(
            "Reading the new pair",
            lambda: [read_side(*paths) for paths in files],
            owner=self,
            on_finished=self._add,
            on_failed=self._on_failed,
        )

    def _on_failed(self, error: Exception) -> None:
        self._refresh()
        if isinstance(error, HomologError):
            self.problem.setText(str(error))
        else:
            self._workspace.document.report(error)

    def _add(self, sides: Sequence[NewPairSide]) -> None:
        document = self._workspace.document
        project, pair = with_pair(document.project, sides)
        document.apply("Add a pair", project)
        document.go_to(pair)
        self._workspace.shown_task.set_task("matching")
        document.go_to_step("Inspect")
        if not all(project.instances[key].labels for key in (pair.a, pair.b)):
            document.notify("To match points of your own instead, click them in the Label step.")
        self.accept()
