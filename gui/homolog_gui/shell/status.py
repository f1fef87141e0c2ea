"""The lines that say where things stand: the title, the place in the project, running jobs and saving."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from homolog.project.standing import state_of
from homolog_gui.state.history import Change
from homolog_gui.state.session import Session
from homolog_gui.state.workflow import has_shared_images
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.header import HeaderBar
from homolog_gui.widgets.toolbar import Toolbar


class Status(QStatusBar):
    def __init__(self, workspace: Workspace, session: Session, header: HeaderBar, toolbar: Toolbar) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace, self._session, self._navigator = workspace, session, workspace.navigator
        self._header, self._toolbar = header, toolbar
        self.saving, self.work, self.cursor_position = (
            parts.label("", "muted", wrap=False) for _ in range(3)
        )
        self._busy = QProgressBar(maximum=0)
        self._busy.setMaximumWidth(70)
        self.setContentsMargins(10, 0, 10, 0)
        self.addWidget(self.saving, 1)
        for widget in (self.work, self._busy, self.cursor_position):
            self.addPermanentWidget(widget)
        self.cursor_position.setMinimumWidth(130)
        self.cursor_position.setIndent(12)
        workspace.canvas.pointed.connect(self.cursor_position.setText)
        workspace.jobs.changed.connect(self._show_jobs)
        session.saver.changed.connect(self._show_saving)
        self._noun = "Image"
        workspace.document.project_changed.connect(self._choose_noun)
        for signal in (
            workspace.document.view_changed,
            workspace.document.project_changed,
            workspace.document.workflow_changed,
            workspace.navigator.route_changed,
        ):
            signal.connect(self._show_place)
        self._show_jobs()
        self._show_saving()

    def _show_jobs(self) -> None:
        titles = dict.fromkeys(job.title.rstrip("…") for job in self._workspace.jobs.running() if job.title)
        self.work.setText(f"{', '.join(titles)}…" if titles else "")
        self._busy.setVisible(bool(titles))

    def _show_saving(self) -> None:
        saver, is_open = self._session.saver, self._session.is_open
        if not is_open:
            text = ""
        elif saver.problem:
            text = "Not saved"
        elif not saver.is_saved:
            text = "Saving…"
        elif self._workspace.document.path:
            text = "All changes saved"
        else:
            kept = "Kept as a draft" if saver.has_draft else "Edits are kept as a draft"
            text = parts.native_keys(f"{kept}. Ctrl+S saves the project in a folder of yours.")
        self.saving.setText(text)
        if not is_open:
            self.cursor_position.clear()
        parts.set_role(self.saving, "warning" if saver.problem else "muted")
        self._header.title.setText(saver.title)
        self._workspace.window.setWindowTitle(f"{saver.title} – Homolog" if is_open else "Homolog")

    def _choose_noun(self, change: Change) -> None:
        if change.instances_listed:
            self._noun = "Instance" if has_shared_images(self._workspace.document.project) else "Image"

    def _show_place(self) -> None:
        document = self._workspace.document
        project, pair = document.project, document.pair
        route, position = self._navigator.place()
        self._toolbar.sides.setVisible(document.workflow == "pairs" or pair is not None)
        self._toolbar.link.setVisible(pair is not None)
        noun, total = ("Pair", len(project.pairs)) if pair else (self._noun, len(project.instances))
        place = noun if position is None else f"{noun} {position + 1:,} of {len(route):,}"
        self._toolbar.position.setText(place if len(route) == total else f"{place} (filtered)")
        if pair is not None:
            facts = [parts.count(len(project.links(pair)), "labelled link")]
            facts += [pair.split] * (document.pair_index is not None) + ["unfinished"] * pair.unfinished
        else:
            facts = [state_of(document.instance).capitalize()] if document.instance else []
            if document.instance and document.instance.labels:
                facts.append(parts.count(len(document.instance.labels), "point"))
        self._toolbar.state.setText(" · ".join(facts))
