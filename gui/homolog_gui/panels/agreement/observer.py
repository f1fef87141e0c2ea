"""Who is placing the points from now on."""

from PySide6.QtWidgets import QLineEdit, QMessageBox

from homolog.project.observers import unnamed_labels, with_unnamed_as
from homolog.project.study import set_observer
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts


class ObserverField(QLineEdit):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.document.project.observer, placeholderText="Who is placing now")
        self._window, self._document = workspace.window, workspace.document
        self.setAccessibleName("Observer")
        self.setToolTip("Each point that is placed or accepted from now on carries this name")
        self.editingFinished.connect(self._apply)
        self._document.project_changed.connect(self._on_project_changed)

    def _on_project_changed(self, change: Change) -> None:
        if "observer" in change.parts:
            self.setText(self._document.project.observer)

    def _apply(self) -> None:
        before, name = self._document.project, " ".join(self.text().split())
        if name == before.observer:
            return
        self._document.apply("Change the observer", set_observer(before, name))
        if not before.observer and (unnamed := unnamed_labels(before)):
            # Left unnamed, a person's own earlier points would count as another observer's.
            text = f"So far, {parts.count(unnamed, 'label')} had no observer. Did {name} place them?"
            box = parts.message_box(self._window, "Who placed the earlier labels?", text)
            box.addButton("Someone else did", QMessageBox.ButtonRole.RejectRole)
            box.addButton("Yes", QMessageBox.ButtonRole.AcceptRole).clicked.connect(self._name_earlier)
            box.open()

    def _name_earlier(self) -> None:
        project = self._document.project
        self._document.apply("Name the observer", with_unnamed_as(project, project.observer))
