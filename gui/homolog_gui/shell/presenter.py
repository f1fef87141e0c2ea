"""Keeps the canvas showing what the document holds."""

import os
from dataclasses import replace
from itertools import chain

from PySide6.QtCore import QObject

from homolog.project import InstanceKey, file_of
from homolog.project.tie_owners import as_paired
from homolog.project.ties import suggested_ties
from homolog.reports.links import Verdict
from homolog_gui.shell.neighbours import Neighbours
from homolog_gui.state.history import Change
from homolog_gui.state.pictures import Pictures, TileLoader
from homolog_gui.state.prediction import PREDICTING_STEPS
from homolog_gui.state.workflow import is_tracked
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasPicture, DrawnLink
from homolog_gui.widgets.canvas.scene import LinkKind
from homolog_gui.widgets.naming import landmark_colours, marks_of

DRAWN_AS: dict[Verdict, LinkKind] = {
    "right": "right",
    "wrong": "wrong",
    "missed": "unmatched",
    "unmatched": "unmatched",
    "predicted": "predicted",
}


class Presenter(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._canvas, self._navigator = (
            workspace.document,
            workspace.canvas,
            workspace.navigator,
        )
        self._pictures = Pictures(workspace.jobs, self)
        TileLoader(workspace.jobs, workspace.canvas)
        self._files: list[str] = []
        self._siblings: list[list[InstanceKey]] = []
        document, canvas = self._document, self._canvas
        canvas.empty_text = "No images yet. Drop a folder, images or a video here."
        self.neighbours = Neighbours(workspace)
        canvas.add_layer(self.neighbours)
        self._pictures.loaded.connect(self._show_pictures)
        document.opened.connect(self._on_opened)
        document.view_changed.connect(self._show_view)
        document.channel_changed.connect(self._on_channel_changed)
        document.project_changed.connect(self._on_project_changed)
        document.selection_changed.connect(self._show_selection)
        document.centring_requested.connect(canvas.centre_on_selection)
        document.prediction_changed.connect(self._show_prediction)
        document.step_changed.connect(self._on_step_changed)
        canvas.mark_clicked.connect(self._on_mark_clicked)
        canvas.mark_grabbed.connect(self._select)
        canvas.dismissed.connect(self._deselect)
        canvas.editing_requested.connect(self._edit)

    def _on_opened(self) -> None:
        self._pictures.clear()
        self._files = []
        self._canvas.reset()

    def _on_channel_changed(self) -> None:
        self._pictures.set_channel(self._document.channel)

    def _on_step_changed(self) -> None:
        self._canvas.editable = self._document.step == "Label"
        self._canvas.cancel_tool()
        self._canvas.set_ghost(None)
        self._show_marks()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            self._find_siblings()
        shown = chain(self._document.view, *self._siblings)
        restyled = not change.parts.keys().isdisjoint(("names", "colours", "skeleton", "pairs"))
        if restyled or any(change.touches(key) for key in shown):
            self._show_marks()

    def _find_siblings(self) -> None:
        keys = self._document.project.instances
        self._siblings = [[k for k in keys if k[0] == key.image and k != key] for key in self._document.view]

    def _show_view(self) -> None:
        view = self._document.view
        titles = [key.title for key in view]
        if len(view) == 2 and view[0].image != view[1].image and titles[0] == titles[1]:
            folders = (os.path.basename(os.path.dirname(key.image)) for key in view)
            titles = [f"{folder}/{title}" for folder, title in zip(folders, titles, strict=True)]
        files, before = [file_of(key.image) for key in view], [pane.picture for pane in self._canvas.panes]
        self._canvas.set_sides(titles)
        if files == self._files:  # another frame of the same video: the last stays until it has loaded
            for side in range(len(view)):
                self._canvas.set_picture(side, before[side])
        self._files = files
        likely = [key.image for each in self._navigator.neighbours() for key in each]
        self._pictures.want([key.image for key in view], likely)
        self._find_siblings()
        self._show_selection()
        self._show_pictures()
        self._show_marks()

    def _show_pictures(self) -> None:
        for side, key in enumerate(self._document.view):
            found = self._pictures.get(key.image)
            if found is None and self._canvas.panes[side].picture is not None:
                continue
            if not isinstance(found, CanvasPicture):
                notice = "Loading…" if found is None else f"{found}\n\nIts labels are kept."
                self._canvas.set_picture(side, None, notice)
            elif found is not self._canvas.panes[side].picture:
                self._canvas.set_picture(side, found)

    def _show_marks(self) -> None:
        project, canvas = self._document.project, self._canvas
        colours = landmark_colours(project)
        self.neighbours.marks = [
            {
                key: marks_of(project.instances[key], colours)
                for key in keys
                if not is_tracked(project, key.image)
            }
            for keys in self._siblings
        ]
        view = self._document.view
        shown = as_paired(project, view) if self._document.pair else [project.instances[key] for key in view]
        prediction = self._document.prediction if self._document.step in PREDICTING_STEPS else None
        found = (
            {each.key: each.labels for each in (prediction.found.a, prediction.found.b)} if prediction else {}
        )
        for side, instance in enumerate(shown):
            if instance.key in found and not project.instances[instance.key].labels:
                instance = replace(instance, suggestions=found[instance.key])
            canvas.panes[side].edges = project.skeleton
            suggestions = self._document.step not in PREDICTING_STEPS or not instance.labels
            pane, was_bare = canvas.panes[side], not canvas.panes[side].marks
            canvas.set_marks(side, marks_of(instance, colours, suggestions=suggestions))
            is_one_of_many = instance.track is not None or any(self._siblings)
            if was_bare and is_one_of_many and len(pane.marks) > 1:  # one mark is the user's first click
                pane.keep_in_view(pane.points)
        self._show_links()

    def _show_prediction(self) -> None:
        """On a bare side, the model's points come and go with its links."""
        instances = self._document.project.instances
        if all(instances[key].labels for key in self._document.view):
            self._show_links()
        else:
            self._show_marks()

    def _show_links(self) -> None:
        document = self._document
        prediction, pair = document.prediction, document.pair
        links: list[DrawnLink] = []
        if prediction is not None and document.step in PREDICTING_STEPS:
            for a, b, verdict, confidence, _ in prediction.links:
                links.append(DrawnLink(a, b, DRAWN_AS[verdict], confidence or 0.0))
        elif pair is not None:
            links = [DrawnLink(name, name) for name in document.project.links(pair)]
            if document.step not in PREDICTING_STEPS:
                ends = document.project.instances[pair.b].suggestions
                ties = suggested_ties(document.project, document.view)
                links += [DrawnLink(name, name, "predicted", ends[name].confidence or 1.0) for name in ties]
        self._canvas.set_links(links)

    def _show_selection(self) -> None:
        self._canvas.set_selection(self._document.side, self._document.keypoint)

    def _on_mark_clicked(self, side: int, name: str) -> None:
        if not self._canvas.editable:  # while labelling, a click may also link, which the labeller decides
            self._select(side, name)

    def _select(self, side: int, name: str) -> None:
        self._document.select(name, side)

    def _deselect(self) -> None:
        if self._canvas.ghost is not None:
            self._canvas.set_ghost(None)
        else:
            self._document.select(None)

    def _edit(self, side: int, name: str) -> None:
        self._document.select(name or None, side)
        self._document.go_to_step("Label")
