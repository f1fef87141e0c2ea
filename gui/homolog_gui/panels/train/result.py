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
        set_role(self.verdict, "good" if report.better else "body" if report.test is None else "warning")
        self.skipped.setText("\n".join(f"Skipped: {reason}" for reason in report.skipped))
        self.skipped.setVisible(bool(report.skipped))
        self.details.setText("\n\n".join(filter(None, (report.judged_on, *report.notes, report.bound))))
