"""What a run achieved, in plain words."""

from PySide6.QtWidgets import QFrame

from homolog.training import Report
from homolog_gui.widgets.parts import Section, column, label, set_role


class ResultCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdict, self.skipped, self.details = label(), label(role="warning"), label(role="muted")
        self._more = Section("Details", self.details)
        self.setLayout(column(self.verdict, self.skipped, self._more, margin=10, spacing=2))

    def show_report(self, report: Report | None) -> None:
        self.setVisible(report is not None)
        if report is None:
            return
        self.verdict.setText(report.verdict)
        matching = report.matching
        set_role(
            self.verdict,
            "body" if not matching or matching.test is None else "good" if matching.better else "warning",
        )
        self.skipped.setText("\n".join(f"Skipped: {reason}" for reason in report.skipped))
        self.skipped.setVisible(bool(report.skipped))
        details = (matching.judged_on, *report.notes, matching.bound) if matching else report.notes
        self.details.setText("\n\n".join(filter(None, details)))
