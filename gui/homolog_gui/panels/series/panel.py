"""The Series tab of the first step."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QFrame

from homolog.geometry.warp_matrix import KINDS
from homolog.limits import MAX_SERIES
from homolog.project import InstanceKey, edits
from homolog_gui.overlay.channels import ChannelChoiceBox
from homolog_gui.overlay.controls import KIND_TITLES
from homolog_gui.panels.series.exports import SeriesExports
from homolog_gui.panels.series.keeper import SeriesKeeper
from homolog_gui.panels.series.listing import SeriesList
from homolog_gui.panels.series.viewer import StackViewer
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.step_panel import StepPanel

ALIGN_ALL = (
    "Align every image to the reference, or through its neighbours. Your own links are kept, and guide it."
)
BEFORE = "Put the images in order. The reference stays as it is; a middle one is best."


class SeriesPanel(StepPanel):
    def __init__(self, workspace: Workspace, keeper: SeriesKeeper) -> None:
        super().__init__()
        self._document, self._keeper = workspace.document, keeper
        self._selected: InstanceKey | None = None
        self._order: tuple[InstanceKey, ...] = ()
        self._is_filling = False
        self.reference = Choice("The reference", {})
        self.channel = ChannelChoiceBox(workspace.jobs, "The channel to align by", "Whatever they share")
        self.kind = Choice("Kind of warp", {kind: title for kind, (title, _) in KIND_TITLES.items()})
        self.align = parts.button("Align all", keeper.align_all, icon="auto-fix", primary=True, tip=ALIGN_ALL)
        self.status, self.remark = parts.label("", "muted"), parts.label("", "warning")
        self.sorting, self.list = Segments(["In order", "Worst first"]), SeriesList(keeper)
        self.up = parts.tool_button("arrow-up", "Move it earlier in the series", partial(self._move, -1))
        self.down = parts.tool_button("arrow-down", "Move it later in the series", partial(self._move, 1))
        self.remove = parts.tool_button("trash-can-outline", "Remove it from the project", self._remove)
        tip = "See and correct the tie points that align this image. What depends on them follows."
        self.mend = parts.button("Mend its pair", self._mend, icon="link-variant", tip=tip)
        self.viewer, self.exports = StackViewer(workspace, keeper), SeriesExports(workspace, keeper)
        self._lay_out()
        self.reference.activated.connect(self._on_reference_chosen)
        self.kind.activated.connect(self._on_kind_chosen)
        self.channel.activated.connect(self._on_channel_chosen)
        self.list.selectionModel().currentRowChanged.connect(self._on_row_chosen)
        self.list.activated.connect(self.mend.click)
        self.viewer.stepped.connect(self._select)
        keeper.searched.connect(self._on_searched)
        self._document.opened.connect(partial(self.sorting.set_current, 0))
        for signal in (keeper.changed, self.sorting.chosen, self.channel.listed):
            signal.connect(self._refresh)

    def _lay_out(self) -> None:
        self._form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow("Reference", self.reference)
        self._form.addRow("Align by", self.channel)
        self._form.addRow("Warp", self.kind)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        card = QFrame()
        card.setProperty("role", "callout")
        card.setLayout(parts.column(self._form, self.align, self.status, margin=10, spacing=7))
        tools = parts.row(self.sorting, None, self.up, self.down, self.remove, spacing=2)
        items = card, tools, self.list, self.remark, self.mend, self.exports
        self.setLayout(layout := parts.column(*items, margin=parts.PANEL_MARGIN))
        layout.setStretch(2, 1)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    @property
    def _place(self) -> int:
        return self._order.index(self._selected) if self._selected in self._order else 0

    def _select(self, place: int) -> None:
        self._selected = self._order[place]
        self._refresh()

    def _on_row_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_filling:
            self._select(self.list.places[index.row()])

    def _on_searched(self) -> None:
        self.sorting.set_current(1)
        series, fitted = self._keeper.series, self._keeper.fitted
        if series and fitted:
            self.viewer.show_channel(next(filter(None, map(self._keeper.channel_of, series.order)), None))
            self._selected = series.order[fitted.standings[0].place]
            self._refresh()

    def _on_reference_chosen(self, place: int) -> None:
        self._keeper.edit("Choose the reference", reference=self._order[place])
        self._select(place)

    def _on_kind_chosen(self, index: int) -> None:
        self._keeper.overlay.set_kind(KINDS[index])

    def _on_channel_chosen(self) -> None:
        self._keeper.edit("Choose the channel", channel=self.channel.value() or None)
        self.viewer.show_channel(self.channel.value() or None)
        if self._keeper.fitted and len(self._keeper.fitted.routes) > 1:
            self._document.notify("Press Align all again to align by it.")

    def _move(self, by: int) -> None:
        order = list(self._order)
        order.insert(self._place + by, order.pop(self._place))
        self._keeper.edit("Reorder the series", order=tuple(order))

    def _remove(self) -> None:
        key = self._order[self._place]
        self._document.apply("Remove an image", edits.remove_instances(self._document.project, [key]))
        undo = parts.native_keys("Ctrl+Z undoes it.")
        self._document.notify(f"Removed {key.title} from the project, not from the disk. {undo}")

    def _mend(self) -> None:
        """An image that is not aligned is paired with the nearest that is."""
        document, fitted, place = self._document, self._keeper.fitted, self._place
        if fitted is None:
            return
        hop = fitted.routes[place].hop if place in fitted.routes else None
        partner = hop.fixed if hop else min(fitted.routes, key=lambda other: abs(other - place))
        sides = self._order[place], self._order[partner]
        document.apply("Make a pair", edits.add_pairs(document.project, [sides]))
        document.go_to(next(pair for pair in document.project.pairs if {pair.a, pair.b} == set(sides)))
        document.show_channel(self._keeper.channel_of(sides[0]))
        document.go_to_step("Label")
        document.show_tab("Align")

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        series, keeper = self._keeper.series, self._keeper
        order = series.order if series else ()
        if order != self._order:
            self._order = order
            self.reference.set_titles({str(at): f"{at + 1}  {key.title}" for at, key in enumerate(order)})
        self._selected = self.exports.selected = order[self._place] if order else None
        self._is_filling = True
        self.list.fill(self.sorting.buttons[1].isChecked())
        if order and self.list.currentIndex().row() != (row := self.list.places.index(self._place)):
            self.list.setCurrentIndex(self.list.index(row))
        self._is_filling = False
        self.offer(centre=self.viewer if series else None)
        self.kind.set_value(keeper.overlay.kind)
        if series:
            self.reference.setCurrentIndex(order.index(series.reference))
            self.channel.follow([series.reference.image], series.channel)
            self.viewer.show_place(self._place)
        self._form.setRowVisible(self.channel, self.channel.has_choice)
        standings = keeper.fitted.standings if keeper.fitted else ()
        self.remark.setText(next((each.remark for each in standings if each.place == self._place), ""))
        self.remark.setVisible(bool(self.remark.text()))
        self._show_controls()

    def _show_controls(self) -> None:
        keeper, count, place = self._keeper, len(self._order), self._place
        fitted = keeper.fitted
        lacking = None if count else "Add two or more images."
        busy = lacking or "Wait until the series is aligned." * keeper.is_searching
        for control in (self.reference, self.channel, self.remove):
            parts.disable_because(control, busy)
        unordered = busy or "List them in order first." * self.sorting.buttons[1].isChecked()
        parts.disable_because(self.up, unordered or "It is the first." * (place == 0))
        parts.disable_because(self.down, unordered or "It is the last." * (place == count - 1))
        parts.disable_because(
            self.align, lacking or f"A series has {MAX_SERIES:,} images at most." * (count > MAX_SERIES)
        )
        is_fixed = "The reference stays as it is." * bool(fitted and place == fitted.reference)
        parts.disable_because(self.mend, busy or is_fixed or "Press Align all first." * (fitted is None))
        aligned = len(fitted.routes) if fitted else 1
        parts.set_primary(
            self.align,
            aligned == 1 and not keeper.is_searching,
            "stop" if keeper.is_searching else "auto-fix",
        )
        self.align.setText(
            f" Stop ({keeper.done:.0%} done)"
            if keeper.is_searching
            else " Align all" + " again" * (aligned > 1)
        )
        doubtful = sum(each.quality == "check" for each in fitted.standings) if fitted else 0
        done = f"{aligned:,} of {count:,} images are in one frame." + f" {doubtful:,} to check." * bool(
            doubtful
        )
        self.status.setText(done if aligned > 1 or keeper.is_searching else BEFORE)
