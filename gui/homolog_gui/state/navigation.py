"""Moves through the pairs or the images."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from homolog.project import InstanceKey, Project
from homolog.project.pairing import automatic_pairs
from homolog.project.specimen_filter import SpecimenFilter
from homolog.project.specimen_table import table_fields
from homolog.project.standing import has_due, has_suggestions
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change

View = tuple[InstanceKey, ...]


def is_done(project: Project, view: View) -> bool:
    """Whether each side has labels, nothing to review or add and, for a pair, some labels are linked."""
    first, last = project.instances[view[0]], project.instances[view[-1]]
    if len(view) == 1 and first.specimen.excluded is not None:
        return True
    labelled = first.is_labelled if len(view) == 1 else not first.labels.keys().isdisjoint(last.labels)
    return labelled and not any(has_suggestions(each) or has_due(each) for each in (first, last))


class Navigator(QObject):
    route_changed = Signal()
    filter_changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._routes: dict[int, tuple[Sequence[View], dict[View, int]]] = {}  # by the number of sides
        self._lent: tuple[View, View] | None = None  # an image, and the pair that stands in for it
        self.filter = SpecimenFilter()  # of the table, and of the list of images that gives the route
        document.opened.connect(self._on_opened)
        document.workflow_changed.connect(self.clear_filter)
        document.project_changed.connect(self._on_project_changed)
        document.step_changed.connect(self._on_step_changed)

    def set_route(self, sides: int, views: Sequence[View]) -> None:
        """Follow a filtered or sorted list, until images or pairs come or go."""
        self._routes[sides] = (views, {view: position for position, view in enumerate(views)})
        self.route_changed.emit()

    def set_filter(self, wanted: SpecimenFilter) -> None:
        """If the specimen on screen does not pass, the first that does takes its place."""
        if wanted == self.filter:
            return
        self.filter = wanted
        self.filter_changed.emit()
        if wanted and (place := self.place())[0] and place[1] is None:
            self._document.show(place[0][0])

    def clear_filter(self) -> None:
        self.set_filter(SpecimenFilter())

    def place(self) -> tuple[Sequence[View], int | None]:
        """The views that A and D move through, and the position of the one on screen."""
        project, view = self._document.project, self._document.view
        if len(view) not in self._routes:
            pairs = len(view) == 2
            views = [(p.a, p.b) for p in project.pairs] if pairs else [(key,) for key in project.instances]
            self._routes[len(view)] = (views, {each: position for position, each in enumerate(views)})
        route, positions = self._routes[len(view)]
        return route, positions.get(view)

    def neighbours(self) -> list[View]:
        """The views that are likely to be asked for next."""
        route, position = self.place()
        nearby = () if position is None else (position + 1, position - 1, position + 2)
        return [route[each] for each in nearby if 0 <= each < len(route)]

    def move(self, steps: int) -> None:
        route, position = self.place()
        target = 0 if position is None else position + steps
        if 0 <= target < len(route):
            self._document.show(route[target])
        elif route:
            noun = "pair" if len(route[0]) == 2 else "image"
            self._document.notify(f"This is the {'last' if steps > 0 else 'first'} {noun}.")

    def next_unlabelled(self) -> None:
        document = self._document
        route, position = self.place()
        start = 0 if position is None else position + 1
        unfinished = {(pair.a, pair.b) for pair in document.project.pairs if pair.unfinished}
        for view in (*route[start:], *route[:start]):
            if view != document.view and (view in unfinished or not is_done(document.project, view)):
                document.show(view)
                return
        if len(document.view) == 2:  # images in no pair are otherwise never reached
            paired = {key for pair in document.project.pairs for key in (pair.a, pair.b)}
            for key in document.project.instances:
                if key not in paired and key not in document.view and not is_done(document.project, (key,)):
                    document.go_to(key)
                    return
        document.notify(f"Nothing else is unlabelled{' in this filter' * bool(self.filter)}.")

    def switch_sides(self) -> None:
        """Between one image and a pair, keeping the image that the user is working on."""
        self._lent = None
        if len(self._document.view) == 2:
            self._show_alone()
        elif not self._show_in_pair():
            self._document.notify("There are no pairs yet. Switch to Image pairs, at the top, to make some.")

    def _show_alone(self) -> None:
        document = self._document
        document.go_to(document.view[document.side], document.keypoint)

    def _show_in_pair(self) -> bool:
        document = self._document
        pairs = document.project.pairs or automatic_pairs(document.project)
        if not pairs or not document.view:
            return False
        key = document.view[0]
        pair = next((pair for pair in pairs if key in (pair.a, pair.b)), pairs[0])
        document.go_to(pair)
        document.select(None, int(pair.b == key))
        return True

    def _on_opened(self) -> None:
        self._lent = None
        self.clear_filter()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed or "pairs" in change.parts:
            self._routes.clear()
            self.route_changed.emit()
        if self.filter and not self.filter.wanted.keys() <= set(table_fields(self._document.project)):
            self.clear_filter()

    def _on_step_changed(self, step: str) -> None:
        """Links need two images, so someone who labels one at a time is lent a pair to see them on."""
        document, view = self._document, self._document.view
        if step in ("Train", "Inspect") and len(view) == 1 and document.workflow == "pairs":
            self._lent = (view, document.view) if self._show_in_pair() else None
        elif step in ("Images", "Pairs", "Label", "Review") and len(view) == 2:
            lent, self._lent = self._lent, None
            if lent and lent[1] == view and lent[0][0] in document.project.instances:
                document.show(lent[0])
            elif lent or document.workflow != "pairs":
                self._show_alone()
