"""The commands that work on a whole instance."""

from functools import partial

from PySide6.QtCore import QObject

from homolog.project.whole_instance import copy_points
from homolog_gui.panels.label.skeleton import SkeletonTool
from homolog_gui.panels.label.whole import MoveTool, previous_instance
from homolog_gui.state.workspace import Workspace


class InstanceTools(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document, self._canvas = workspace, workspace.document, workspace.canvas
        workspace.commands.separate("Edit")
        add = partial(workspace.commands.add, "Edit")
        self.copy = add("Copy the previous image's points", self._copy, "Ctrl+D", icon="content-duplicate")
        self.move = add(
            "Move, turn or scale all points",
            partial(self._toggle, MoveTool),
            "V",
            icon="vector-square",
            checkable=True,
        )
        self.skeleton = add(
            "Draw the skeleton",
            partial(self._toggle, SkeletonTool),
            "Shift+K",
            icon="vector-polyline",
            checkable=True,
        )
        document = self._document
        for signal in (
            document.step_changed,
            document.view_changed,
            document.project_changed,
            document.selection_changed,
            self._canvas.tool_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _copy(self) -> None:
        document, source = self._document, previous_instance(self._workspace)
        if source is None or not (source.labels or source.suggestions):
            document.notify("No earlier image has points to copy.")
        elif document.instance and {*source.labels, *source.suggestions} <= document.instance.labels.keys():
            document.notify(f"Every point of {source.key.title} is labelled here already.")
        else:
            document.apply(
                "Copy the points", copy_points(document.project, source, document.view[document.side])
            )
            self._canvas.set_tool(MoveTool(self._workspace))

    def _toggle(self, kind: type[MoveTool | SkeletonTool]) -> None:
        self._canvas.set_tool(None if isinstance(self._canvas.tool, kind) else kind(self._workspace))

    def _refresh(self) -> None:
        instance, tool = (
            self._document.instance if self._document.step == "Label" else None,
            self._canvas.tool,
        )
        free = tool is None or isinstance(tool, MoveTool | SkeletonTool)
        points = len(instance.labels) + len(instance.suggestions) if instance and free else 0
        self.copy.setEnabled(instance is not None and free)
        self.move.setEnabled(points > 0)
        self.move.setChecked(isinstance(tool, MoveTool))
        self.skeleton.setEnabled(points > 1 and len(self._document.project.names) > 1)
        self.skeleton.setChecked(isinstance(tool, SkeletonTool))
