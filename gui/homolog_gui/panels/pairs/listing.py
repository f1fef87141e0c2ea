"""The list of images or pairs, with thumbnails and state."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from homolog.project import Pair, Project
from homolog.project.specimen_filter import searched_text
from homolog.project.standing import has_suggestions
from homolog_gui.state.navigation import View
from homolog_gui.state.pictures import Thumbnails
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.rows import RowList, draw_text

THUMBNAIL = 42
STATES = ("All", "To do", "Labelled", "Suggested")
SPLITS = ("Train", "Test")
ORDERS = ("As added", "By name", "Fewest points", "Most points")


def _point_count(project: Project, view: View) -> int:
    first = project.instances[view[0]].labels
    return len(first) if len(view) == 1 else len(first.keys() & project.instances[view[1]].labels)


def _is_in_state(project: Project, view: View, pair: Pair | None, state: str) -> bool:
    if state in SPLITS:
        return pair is not None and pair.split == state.lower()
    if state == "Suggested":
        return any(has_suggestions(project.instances[key]) for key in view)
    labelled = project.is_labelled(pair) if pair else project.instances[view[0]].is_labelled
    return labelled == (state == "Labelled")


def _shared_length(project: Project) -> int:
    try:
        return len(os.path.commonpath(list({os.path.dirname(key.image) for key in project.instances})))
    except ValueError:  # no images, or images on several drives
        return 0


@cache
def _natural_key() -> Callable[[Any], Any]:
    from natsort import natsort_keygen, ns

    return natsort_keygen(alg=ns.IGNORECASE)


class ImageList(RowList):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(THUMBNAIL + 10)
        self._document, self._navigator = workspace.document, workspace.navigator
        self.views: list[View] = []
        self.positions: list[int] = []  # of each row among the project's pairs or instances
        self._thumbnails = Thumbnails(workspace.jobs, self)
        self._thumbnails.loaded.connect(self.repaint_rows)
        self._document.opened.connect(self._thumbnails.clear)
        self._unreadable, self._done = (
            theme.icon("image-off-outline", "warning"),
            theme.icon("check-circle", "good"),
        )
        self.setAccessibleName("Images and pairs")

    def fill(self, sides: int, search: str, state: str, order: str) -> None:
        project = self._document.project
        views: list[View] = (
            [(p.a, p.b) for p in project.pairs] if sides == 2 else [(k,) for k in project.instances]
        )
        positions = list(range(len(views)))
        if wanted := self._navigator.filter:
            positions = [i for i in positions if wanted.passes(project, project.instances[views[i][0]])]
        if search := search.strip().casefold():
            shared = _shared_length(project)  # the folder that all images share would match every row
            positions = [
                i
                for i in positions
                if any(
                    search in f"{k.image[shared:]} {searched_text(project.instances[k])}".casefold()
                    for k in views[i]
                )
            ]
        if state != "All":
            positions = [
                i
                for i in positions
                if _is_in_state(project, views[i], project.pairs[i] if sides == 2 else None, state)
            ]
        if order == "By name":
            positions.sort(key=lambda i: _natural_key()(" ".join(key.title for key in views[i])))
        elif order != "As added":
            positions.sort(key=lambda i: _point_count(project, views[i]), reverse=order == "Most points")
        self.positions, self.views = positions, [views[i] for i in positions]
        self.set_count(len(positions))

    def text(self, row: int) -> str:
        return " ↔ ".join(key.title for key in self.views[row])

    def tip(self, row: int) -> str:
        return "\n".join(key.image for key in self.views[row])

    def describe(self, row: int) -> tuple[str, bool]:
        """The row's second line, and whether it is labelled."""
        project, view = self._document.project, self.views[row]
        count = _point_count(project, view)
        facts = [parts.count(count, "link" if len(view) == 2 else "point") if count else "To do"]
        if len(view) == 2:
            pair = project.pairs[self.positions[row]]
            return " · ".join(facts + [pair.split] + ["unfinished"] * pair.unfinished), project.is_labelled(
                pair
            )
        if suggested := len(project.instances[view[0]].suggestions):
            facts = [*facts[:count], f"{suggested} to check"]
        if project.instances[view[0]].specimen.excluded is not None:
            return "Excluded", False
        return " · ".join(facts), count > 0

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours, view = theme.colours(), self.views[row]
        left = area.left() + 7
        for key in view:
            self._draw_thumbnail(painter, QRect(left, area.top() + 5, THUMBNAIL, THUMBNAIL), key.image)
            left += THUMBNAIL + 3
        line = QRect(left + 6, area.top() + 7, area.right() - left - 12, 19)
        names = [
            os.path.splitext(os.path.basename(key.image))[0] + (key.name and f" · {key.name}") for key in view
        ]
        draw_text(painter, line, " ↔ ".join(names) if len(view) == 2 else self.text(row), colours.text)
        state, labelled = self.describe(row)
        line.translate(0, 19)
        if labelled:
            self._done.paint(painter, QRect(line.left(), line.top() + 3, 13, 13))
            line.setLeft(line.left() + 17)
        draw_text(painter, line, state, colours.muted)

    def _draw_thumbnail(self, painter: QPainter, box: QRect, path: str) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(box), 4, 4)
        painter.fillPath(outline, QColor(theme.colours().hover))
        image = self._thumbnails.get(path)
        if image is not None and image.isNull():
            self._unreadable.paint(painter, box.adjusted(10, 10, -10, -10))
        elif image is not None:
            target = QRectF(box)
            target.setSize(image.size().toSizeF().scaled(target.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(QRectF(box).center())
            painter.save()
            painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
            painter.drawImage(target, image)
            painter.restore()
