"""Which curve is being worked on, and the edits to it."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from homolog.errors import InputError
from homolog.project import Curve, CurveDefinition, InstanceKey, curves, suggestions
from homolog.project.anchors import as_seen
from homolog.tasks.curves.drawing import Sketch, running_like_others
from homolog_gui.state.workspace import Workspace


class CurveEditor(QObject):
    changed = Signal()  # the chosen curve, or the state of its drawing

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document = workspace.document
        self._chosen: str | None = None
        self._document.view_changed.connect(self.choose_next)
        self._document.selection_changed.connect(self.follow_selection)

    @property
    def name(self) -> str | None:
        defined = self._document.project.curves
        return self._chosen if self._chosen in defined else next(iter(defined), None)

    @property
    def definition(self) -> CurveDefinition | None:
        return self._document.project.curves[self.name] if self.name else None

    @property
    def curve(self) -> Curve | None:
        """The chosen curve on this specimen, drawn or suggested, with its ends at their anchors."""
        instance, name, definition = self._document.instance, self.name, self.definition
        if not (instance and name and definition):
            return None
        curve = instance.curves.get(name) or instance.suggested_curves.get(name)
        if curve is None or not curves.has_length(curve):
            return None
        return as_seen(curve, definition, instance)

    @property
    def is_suggested(self) -> bool:
        instance = self._document.instance
        return bool(instance and self.name in instance.suggested_curves and self.name not in instance.curves)

    def sketch(self) -> Sketch | None:
        curve, definition = self.curve, self.definition
        return Sketch.of(curve, definition.closed) if curve and definition else None

    def choose(self, name: str | None) -> None:
        self._chosen = name
        self.changed.emit()

    def choose_next(self) -> None:
        """The first curve that this specimen still lacks, if there is one."""
        instance = self._document.instance
        lacking = (name for name in self._document.project.curves if instance and name not in instance.curves)
        self.choose(next(lacking, self._chosen))

    def follow_selection(self) -> None:
        if self._document.keypoint in self._document.project.curves:
            self.choose(self._document.keypoint)

    def add(self, *, closed: bool) -> None:
        project = self._document.project
        name = curves.new_curve_name(project, "outline" if closed else "curve")
        definition = CurveDefinition(
            closed, semilandmarks=40 if closed else 20, snap="edge" if closed else "ridge"
        )
        self._document.apply(f"Add {name}", curves.define_curve(project, name, definition))
        self.choose(name)

    def redefine(self, name: str, definition: CurveDefinition, *, merge: object = None) -> None:
        try:
            project = curves.define_curve(self._document.project, name, definition, self.name)
        except InputError as error:
            self._document.notify(str(error))
        else:
            self._chosen = name.strip()
            self._document.apply(f"Change {self._chosen}", project, merge=merge)
        self.changed.emit()

    def remove_everywhere(self) -> None:
        if name := self.name:
            self._document.apply(f"Delete {name}", curves.remove_definition(self._document.project, name))
            self._document.notify(f"Deleted “{name}” from every specimen. Undo brings it back.")

    def finish(self, key: InstanceKey, name: str, sketch: Sketch) -> None:
        """Store a new drawing. The first drawing of a curve anchors it at the landmarks that it ends on."""
        project, curve = self._document.project, sketch.curve()
        if key not in project.instances or name not in project.curves:
            return
        instance, definition = project.instances[key], project.curves[name]
        try:
            if not any(name in each.curves for each in project.instances.values()):
                at = {
                    (round(point.x, 3), round(point.y, 3)): landmark
                    for landmark, point in instance.labels.items()
                    if landmark in project.names
                }
                start, end = (
                    definition.start or at.get(curve.points[0]),
                    definition.end or at.get(curve.points[-1]),
                )
                anchored = replace(definition, start=start, end=None if end == start else end)
                project = curves.define_curve(project, name, anchored, name)
            curve = running_like_others(project, instance, name, curve)
            self._document.apply(f"Draw {name}", curves.set_curve(project, key, name, curve))
        except InputError as error:
            self._document.notify(str(error))
        self.choose_next()

    def store(self, verb: str, curve: Curve) -> None:
        if (instance := self._document.instance) and (name := self.name):
            try:
                self._document.apply(
                    f"{verb} {name}", curves.set_curve(self._document.project, instance.key, name, curve)
                )
            except InputError as error:
                self._document.notify(str(error))

    def accept(self) -> None:
        if self.is_suggested and (instance := self._document.instance) and (name := self.name):
            project, _ = suggestions.accept(self._document.project, [instance.key], points=[], curves=[name])
            self._document.apply(f"Accept {name}", project)
        self.choose_next()

    def reverse(self) -> None:
        if (curve := self.curve) and (definition := self.definition):
            self.store("Reverse", curves.reversed_curve(curve, definition.closed))

    def clear(self) -> None:
        """Take the chosen curve off this specimen, to draw it again."""
        if (instance := self._document.instance) and (name := self.name):
            self._document.apply(
                f"Clear {name}", curves.remove_curve(self._document.project, instance.key, name)
            )
