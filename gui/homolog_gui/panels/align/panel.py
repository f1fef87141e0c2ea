"""The Align tab of the Label step."""

from collections.abc import Callable
from functools import partial
from statistics import median

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton

from homolog.tasks.registration.tie_search import pairs_without_ties
from homolog_gui.overlay import Overlay, OverlayControls
from homolog_gui.overlay.annotations import annotations_button, fill_for_pair
from homolog_gui.overlay.channels import ChannelChoiceBox
from homolog_gui.panels.align.finder import Finder
from homolog_gui.panels.align.links import LinkList
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.steady import Steady
from homolog_gui.widgets.step_panel import StepPanel

RESIDUALS = "From the kind of warp that is chosen above. The Points tab always measures from an affine map."
CHANNEL = "The channel that is shown, and that Find matches uses. With all, it finds what the images share."


class AlignPanel(StepPanel):
    def __init__(self, workspace: Workspace, finder: Finder, overlay: Overlay) -> None:
        super().__init__()
        self._document, self._canvas = workspace.document, workspace.canvas
        self._finder, self._overlay = finder, overlay
        self.title, self.status = parts.ElidedLabel("", "title"), parts.label("", "muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setMinimumHeight(2 * self.status.fontMetrics().lineSpacing() + 2)
        tip = parts.native_keys(
            "Suggest tie points for this pair. Your own links guide the search. (Shift+F)"
        )
        self.find_button = self._button("Find matches", finder.find, tip, "auto-fix")
        self.accept = self._button("", finder.accept, "Make links of all the suggested tie points", "check")
        go_to, tip_train = self._document.go_to_step, "Learn from these links to match other pairs"
        self.train = self._button("Next: Train", partial(go_to, "Train"), tip_train, "arrow-right")
        self.export = self._button("Export", partial(go_to, "Export"), "Save the links or the aligned image")
        self.again = self._button("Find again", finder.find, tip)
        self.discard = self._button("Discard", finder.discard, "Remove the suggested tie points")
        self.find_all = self._button(
            "", finder.find_all, "Find matches in the background, in each pair that has none"
        )
        card = QFrame()
        card.setProperty("role", "callout")
        self._steady = Steady(card)
        buttons = (
            self.find_button,
            self.accept,
            parts.row(self.train, self.export),
            parts.row(self.again, self.discard),
            self.find_all,
        )
        card.setLayout(parts.column(self.title, self.status, *buttons, margin=10, spacing=5))
        self.controls, self.links = OverlayControls(overlay), LinkList(workspace, overlay)
        self.summary = parts.label("", "muted", wrap=False)
        self.summary.setToolTip(parts.tooltip(RESIDUALS))
        heading = parts.row(parts.label("Links", "heading", wrap=False), None, self.summary)
        self.channel = ChannelChoiceBox(workspace.jobs, "The channel to show and to align by", "All channels")
        self.channel.setToolTip(parts.tooltip(CHANNEL))
        self.channel.hide()
        self.annotations = annotations_button(partial(fill_for_pair, workspace, overlay))
        self.series = parts.button("To the series", self._back, icon="arrow-left")
        others = parts.row(self.annotations, self.series)
        shown = parts.row(parts.label("Overlay", "heading", wrap=False), self.channel)
        items = card, shown, self.controls, heading, self.links, others
        self.setLayout(layout := parts.column(*items, margin=parts.PANEL_MARGIN))
        layout.setStretch(4, 1)
        self.channel.activated.connect(self._on_channel_chosen)
        signals = finder.changed, overlay.changed, self._document.channel_changed, self.channel.listed
        for signal in (*signals, self._steady.released):
            signal.connect(self._refresh)

    def _on_channel_chosen(self) -> None:
        self._document.show_channel(self.channel.value() or None)

    def _back(self) -> None:
        self._document.go_to_step("Pairs")
        self._document.show_tab("Series")

    def _button(
        self, text: str, slot: Callable[[], object], tip: str, icon: str | None = None
    ) -> QPushButton:
        """Those with an icon are the next step, of which one shows at a time."""
        widget = parts.button(text, slot, icon=icon, primary=icon is not None, tip=tip)
        widget.clicked.connect(self._canvas.setFocus)
        return widget

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """After a click on a control here, Enter and Esc still reach the canvas."""
        self._canvas.keyPressEvent(event)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        finder, residuals = self._finder, self._overlay.residuals()
        self.links.reload()
        self.channel.follow([key.image for key in self._document.view], self._document.channel)
        self.channel.setVisible(self.channel.has_choice)
        self.series.setVisible(self._document.project.series is not None)
        suggested, links = len(finder.suggested()), len(self.links.names)
        title, line, role = self._words(suggested, links)
        self.title.setText(title)
        self.status.setText(line)
        parts.set_role(self.status, role)
        is_aligned = links > 2 and not suggested
        self._show_buttons(suggested, is_aligned)
        self.summary.setText(f"median {median(residuals.values()):.1f} px off this warp" if residuals else "")

    def _show_buttons(self, suggested: int, is_aligned: bool) -> None:
        finder, steady, can_repeat = self._finder, self._steady, bool(suggested) or is_aligned
        obstacle = "Show a pair first." if len(self._document.view) != 2 else "Searching…" * finder.is_finding
        for widget, is_shown in ((self.find_button, not can_repeat), (self.again, can_repeat)):
            if steady.show(widget, is_shown):
                parts.disable_because(widget, obstacle)
        for widget in (self.train, self.export):
            steady.show(widget, is_aligned)
        for widget in (self.accept, self.discard):
            steady.show(widget, bool(suggested))
        self.again.setText("Find again" if suggested else "Find more matches")
        if suggested:
            self.accept.setText(f" Accept all {suggested}")
        others, is_busy = pairs_without_ties(self._document.project), finder.is_finding_all
        if steady.allows(self.find_all, is_busy, at_once=is_busy):
            self.find_all.setVisible(is_busy or any(sides != self._document.view for sides in others))
            self.find_all.setText(
                f"Stop ({finder.done:,} of {finder.total:,} pairs done)"
                if is_busy
                else f"Find matches in {parts.count(len(others), 'pair')}"
            )

    def _words(self, suggested: int, links: int) -> tuple[str, str, str]:
        """The title, the line below it, and that line's role."""
        outcome = self._finder.outcomes.get(self._document.view)
        if len(self._document.view) != 2:
            return "No pair", "Pair two images in the Pairs step, or press 2.", "muted"
        if self._finder.is_finding:
            return "Finding matches…", "You can go on working.", "muted"
        if suggested:
            remark = f"{outcome.line} " if outcome and outcome.ends and outcome.line else ""
            line = f"{remark}Drag a point to correct it. Enter accepts one, and Delete removes it."
            return f"{suggested} {'match' if suggested == 1 else 'matches'} found", line, "muted"
        if outcome and not outcome.ends:
            return "No matches found", outcome.line, "warning"
        if links > 2:
            return parts.count(links, "link"), "The overlay follows as you drag points or add more.", "muted"
        return (
            "Align this pair",
            "Homolog finds matching points by itself, across stains, sensors and mirrors.",
            "muted",
        )
