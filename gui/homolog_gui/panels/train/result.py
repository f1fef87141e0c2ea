"""What a run achieved, in plain words."""

from PySide6.QtWidgets import QFrame

from homolog.training import Report
from homolog.training.images import Task
from homolog.training.placing_errors import FEWEST_IMAGES
from homolog.training.placing_report import POOR_PCK
from homolog_gui.state.last_batch import LastBatch, LastBatchLabel
from homolog_gui.widgets.parts import Section, button, column, holder, label, set_role
from homolog_gui.widgets.tiles import Tiles, placing_tiles


class ResultCard(QFrame):
    def __init__(self, last_batch: LastBatch) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdict, self.advice, self.tiles = label(), label(), Tiles()
        self.source, self.features = label(role="muted"), label(role="muted")
        self.tracing, self.fared = label(), LastBatchLabel(last_batch)
        self._placing_only = holder(column(self.fared))
        self.place_blind = button(f"Place {FEWEST_IMAGES} images blind…", icon="eye-off-outline")
        self.skipped, self.details = label(role="warning"), label(role="muted")
        self._more = Section("Details", self.details)
        layout = column(
            self.verdict,
            self.tiles,
            self.place_blind,
            self._placing_only,
            self.source,
            self.features,
            self.advice,
            self.tracing,
            self.skipped,
            self._more,
            spacing=5,
        )
        layout.setContentsMargins(10, 8, 10, 2)
        self.setLayout(layout)

    def show_report(self, report: Report | None, task: Task, within: str) -> None:
        """`within` is the project's tolerance, which may no longer be the run's."""
        self.setVisible(report is not None)
        if report is None:
            return
        role, advice, source, tiles = "body", "", "", []
        details = [note for note in report.notes if (note in report.placing_notes) == (task == "placing")]
        if task == "placing" and (placing := report.placing):
            role = (
                "good"
                if placing.is_good
                else "warning"
                if placing.is_settled and placing.pck < POOR_PCK
                else "body"
            )
            advice, source = placing.advice, placing.judged_on
            if placing.is_settled and within != report.within:
                advice = f"This PCK is within {report.within}. The next run's will be within {within}."
            details.append(f"Placing used the {placing.loss} loss.")
            tiles = placing_tiles(placing, placing.unit, report.within) if placing.is_settled else []
        elif task == "matching" and (matching := report.matching):
            role = "body" if matching.test is None else "good" if matching.better else "warning"
            source = matching.judged_on
            details.append(matching.bound)
        self.verdict.setText(report.verdict(task))
        set_role(self.verdict, role)
        self.tiles.show_tiles(tiles)
        self._placing_only.setVisible(task == "placing")
        self.place_blind.setVisible(task == "placing" and report.lacks_own_labels)
        skipped = "\n".join(f"Skipped: {reason}" for reason in report.skipped)
        for widget, text in (
            (self.advice, advice),
            (self.source, source),
            (self.features, report.features_text(task)),
            (self.tracing, report.tracing if task == "placing" else ""),
            (self.skipped, skipped),
            (self.details, "\n\n".join(filter(None, details))),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))
        self._more.setVisible(any(details))
