"""The side panel of the Label step."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QStackedWidget

from homolog.project import InstanceKey, edits
from homolog.project.protocol import has_guides
from homolog_gui.panels.label.labeller import Labeller
from homolog_gui.panels.label.landmarks import Landmarks
from homolog_gui.panels.label.skeleton import SkeletonTool
from homolog_gui.panels.label.ties import TieList
from homolog_gui.panels.label.whole import MoveTool
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.guide_card import GuideCard
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.step_panel import StepPanel


class LabelPanel(StepPanel):
    def __init__(self, workspace: Workspace, labeller: Labeller) -> None:
        super().__init__()
        self._document, self._canvas, self._labeller = workspace.document, workspace.canvas, labeller
        self.sections = parts.column()
        self._siblings: list[InstanceKey] = []
        self.tool = Segments(["Landmarks", "Tie points"])
        self.tool.buttons[0].setToolTip("The same named points on every image (T switches)")
        self.tool.buttons[1].setToolTip("Points with no names, linked between two images (T switches)")
        self.instruction, self.hint = parts.ElidedLabel("", "title"), parts.label("", "muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setFixedHeight(2 * self.hint.fontMetrics().lineSpacing() + 2)
        self.card = GuideCard()
        self.landmarks = Landmarks(workspace, labeller)
        self.ties = TieList(workspace)
        self.unlinked = QCheckBox("Leave the linking to the model")
        self.unlinked.setToolTip("Clicks on this pair place points without linking them")
        self.unlinked.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.unlinked.clicked.connect(self._leave_to_model)
        self._lists = QStackedWidget()
        self._lists.addWidget(self.landmarks)
        self._lists.addWidget(parts.holder(parts.column(self.ties, self.ties.key, self.unlinked, spacing=4)))
        self.instances = QComboBox()
        self.instances.setToolTip("The object in this image that you are labelling")
        self.instances.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.add_instance = parts.tool_button(
            "plus", "Add another object in this image (I)", labeller.add_instance
        )
        self.remove_instance = parts.tool_button("minus", "Remove this instance", self._remove_instance)
        tools = map(parts.action_button, (labeller.tools.copy, labeller.tools.move, labeller.tools.skeleton))
        objects = parts.row(self.instances, self.add_instance, self.remove_instance, *tools, spacing=2)
        objects.setStretch(0, 1)
        guide = parts.column(self.instruction, self.card, self.hint, spacing=2)
        layout = parts.column(
            self.tool, guide, self._lists, objects, self.sections, margin=parts.PANEL_MARGIN
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.tool.chosen.connect(self._on_tool_chosen)
        self.instances.activated.connect(self._on_instance_chosen)
        labeller.changed.connect(self._refresh)
        self._document.workflow_changed.connect(self._refresh)
        self._document.project_changed.connect(self._on_project_changed)
        self._refresh()

    def _on_tool_chosen(self, index: int) -> None:
        self._labeller.set_tool(ties=index == 1)
        self._canvas.setFocus()

    def _leave_to_model(self, leave: bool) -> None:
        document = self._document
        if (index := document.pair_index) is not None:
            pair = replace(document.project.pairs[index], to_match=leave)
            self._labeller.set_tool(ties=True)
            document.select(None)
            document.apply("Choose who links", edits.replace_pairs(document.project, {index: pair}))

    def _refresh(self) -> None:
        pair = None if self._document.pair_index is None else self._document.pair
        self.unlinked.setVisible(pair is not None and not self._document.project.links(pair))
        self.unlinked.setChecked(self._labeller.turns.leaves_unlinked)
        self.tool.set_current(self._labeller.turns.placing_ties)
        self.tool.setVisible(self._document.workflow == "pairs" or self._labeller.turns.placing_ties)
        self._lists.setCurrentIndex(self._labeller.turns.placing_ties)
        instruction, hint = self._guidance()
        self.instruction.setText(instruction)
        self.hint.setText(parts.native_keys(hint))
        self._show_guide()
        instance = self._document.instance
        if instance is not None and instance.key in self._siblings:
            self.instances.setCurrentIndex(self._siblings.index(instance.key))
        else:
            self._list_instances()

    def _show_guide(self) -> None:
        """Of the landmark that a click would place, or else of the selected one."""
        document, turns = self._document, self._labeller.turns
        turn = turns.next(document.side)
        name = turn.name if turn and turn.kind == "landmark" else document.keypoint
        self.card.setVisible(has_guides(document.project, document.project.names) and not turns.placing_ties)
        self.card.show_guide(document.project, name if name in document.project.names else None)

    def _guidance(self) -> tuple[str, str]:
        document, turns = self._document, self._labeller.turns
        if document.instance is None:
            return "No image", "Drop images or a folder on the window."
        if isinstance(self._canvas.tool, MoveTool):
            return (
                "Move all the points",
                "Drag inside the box to move them, a corner to scale, and the knob to turn.",
            )
        if isinstance(self._canvas.tool, SkeletonTool):
            return (
                "Draw the skeleton",
                "Click landmarks one after another. Going over an edge again removes it.",
            )
        if turns.placing_ties:
            if len(document.view) < 2:
                return "Click to add a point", "To link points, press 2 to see a pair."
            if turns.leaves_unlinked:
                return (
                    "Click the points to match",
                    "On either image, in any order. Inspect shows the model's links.",
                )
            if turns.waiting_across(1 - document.side):
                return (
                    "Click its partner",
                    "Click the same spot in the other image. Esc leaves the point unlinked.",
                )
            return "Click a point", "Pick a spot that shows in both images. Drag a point to move it."
        turn = turns.next(document.side)
        if turn is not None and turn.kind == "new landmark":
            named = len(document.project.names)
            return (
                f"{parts.count(named, 'landmark')} so far" if named else "Click the first landmark",
                "Each click adds a landmark. When you have them all, press D for the next image.",
            )
        if turn is not None and turn.name in document.instance.suggestions:
            return (
                "Check the suggestions",
                "Drag the suggestions that are wrong. Enter accepts one, and Shift+Enter all.",
            )
        if turn is not None:
            return (
                f"Click “{turn.name}”",
                "S skips it. Shift+click places it as occluded. The arrows nudge the last point.",
            )
        if len(document.view) == 2 and (other := turns.next(1 - document.side)) and other.kind == "landmark":
            return (
                f"Click “{other.name}”",
                "Find it in the other image. S skips it. Shift+click places it as occluded.",
            )
        skipped = sum(name not in document.instance.labels for name in document.project.names)
        back = f" W goes back to the {skipped} skipped." if skipped else ""
        if document.instance.track is not None:
            return "Done with this animal", f"Press I to add another, or D for the next.{back}"
        return "Done here", f"D goes to the next, and U to the next unlabelled.{back}"

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            self._list_instances()
        if "guides" in change.parts:
            self._show_guide()

    def _list_instances(self) -> None:
        instance = self._document.instance
        image = instance.image if instance else None
        self._siblings = [key for key in self._document.project.instances if key[0] == image]
        self.instances.clear()
        for number, key in enumerate(self._siblings, 1):
            name = "" if key.name in ("", str(number)) else f": {key.name}"
            self.instances.addItem(f"Instance {number} of {len(self._siblings)}{name}")
        if instance is not None:
            self.instances.setCurrentIndex(self._siblings.index(instance.key))
        parts.disable_because(self.add_instance, None if instance else "Add an image first.")
        parts.disable_because(
            self.remove_instance, None if len(self._siblings) > 1 else "This is the only instance."
        )

    def _on_instance_chosen(self, index: int) -> None:
        view = list(self._document.view)
        side = self._document.side
        view[side] = self._siblings[index]
        self._document.show(list(dict.fromkeys(view)))
        self._document.select(None, side)
        self._canvas.setFocus()

    def _remove_instance(self) -> None:
        if instance := self._document.instance:
            self._document.apply(
                "Remove the instance", edits.remove_instances(self._document.project, [instance.key])
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """After a click on a button here, Enter and Esc still reach the canvas."""
        if self.landmarks.entry.hasFocus():
            if event.key() == Qt.Key.Key_Escape:
                self._canvas.setFocus()
        elif not isinstance(self.focusWidget(), QLineEdit):
            self._canvas.keyPressEvent(event)
