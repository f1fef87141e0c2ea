"""Which of the project's landmarks each of a file's numbered ones becomes."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QScrollArea, QWidget

from homolog.formats.numbering import NEW, Naming, ProposedNaming
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice

WIDTH = 250
MOST_NAMED = 4


class NamingTable(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, Choice] = {}  # by the file's number
        self._naming: dict[str, str | None] = {}
        self._proposal: ProposedNaming | None = None
        self._values: list[str | None] = []  # of each choice's rows
        self._titles = QStringListModel(self)
        self.reason, self.lacking = parts.label(role="muted"), parts.label()
        self.checked = QCheckBox("I have checked these names")
        self.checked.toggled.connect(self.changed)
        self._rows = QScrollArea(widgetResizable=True)
        self._rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = parts.label("The file's numbers become", "heading")
        layout = parts.column(heading, self.reason, self.lacking, self._rows, self.checked, spacing=6)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.setFixedWidth(WIDTH)
        self.hide()

    @property
    def naming(self) -> Naming:
        return dict(self._naming)

    @property
    def needs_check(self) -> bool:
        return self._proposal is not None and not (self._proposal.is_sure or self.checked.isChecked())

    def offer(self, proposal: ProposedNaming | None, names: Sequence[str]) -> None:
        """What the user has changed stays while the file has the same numbers."""
        is_changed = self._proposal is not None and self._naming != self._proposal.names
        if is_changed and proposal and proposal.names.keys() == self._naming.keys():
            return
        self._proposal, self._naming = proposal, dict(proposal.names) if proposal else {}
        self.setVisible(proposal is not None)
        if proposal is None:
            return
        self._values = [*names, NEW, None]
        self._titles.setStringList([*names, "(a new landmark)", "(leave it out)"])
        self.reason.setText(proposal.reason)
        parts.set_role(self.reason, "muted" if proposal.is_sure else "warning")
        self.checked.setVisible(not proposal.is_sure)
        form = QFormLayout(verticalSpacing=3)
        form.setContentsMargins(0, 0, 4, 0)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignRight)
        self.choices = {number: Choice(f"Landmark {number} of the file", {}) for number in self._naming}
        for number, choice in self.choices.items():
            choice.setModel(self._titles)
            choice.activated.connect(lambda row, number=number: self._choose(number, self._values[row]))
            form.addRow(number, choice)
        self._rows.setWidget(parts.holder(form))
        self._show()

    def _choose(self, number: str, name: str | None) -> None:
        """A name that another number has is swapped with it."""
        for other, taken in self._naming.items():
            if name and taken == name:
                self._naming[other] = self._naming[number]
                break
        self._naming[number] = name
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        rows, given = {value: row for row, value in enumerate(self._values)}, set(self._naming.values())
        for number, choice in self.choices.items():
            choice.setCurrentIndex(rows[self._naming[number]])
        lacking = [f"“{name}”" for name in self._values if name and name not in given]
        more = f" and {len(lacking) - MOST_NAMED:,} more" * (len(lacking) > MOST_NAMED)
        self.lacking.setText(
            f"Not in the file, and left to be suggested: {', '.join(lacking[:MOST_NAMED])}{more}."
        )
        self.lacking.setVisible(bool(lacking))
