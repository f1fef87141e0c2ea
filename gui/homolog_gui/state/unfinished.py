"""The work that the user started and that is still going on, and the question before it is cut short."""

from PySide6.QtWidgets import QMessageBox

from homolog_gui.state.jobs import Job, Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

KEPT, LOST = "What it has found so far is kept.", "What it has done so far is lost."
FATES = {  # by the job's title
    "Tracking": KEPT,
    "Suggesting keypoints": KEPT,
    "Finding matches in all pairs": KEPT,
    "Comparing losses": LOST,
    "Checking the labels": LOST,
}
WRITING = ("Writing ", "Exporting ")  # how the titles of such jobs begin


def _fate(job: Job, workspace: Workspace) -> str | None:
    """None for a job that began by itself, or that takes only a moment."""
    if job.lane == Lane.TRAINING:
        return None if workspace.trainer.runner.is_quick else "What it has learned so far is lost."
    if job.title.startswith(WRITING):
        return "The export is left unfinished."
    if job.title.startswith("Downloading "):
        return LOST
    return None if job.lane == Lane.ASSISTING else FATES.get(job.title)


def may_cut_short(workspace: Workspace, *, quitting: bool) -> bool:
    """Ask, if leaving the project would end such work. False if the user would rather let it go on."""
    ended = (job for job in workspace.jobs.running() if quitting or not job.lasting)
    fates = {job.title: fate for job in ended if (fate := _fate(job, workspace))}
    if not fates:
        return True
    lines = (f"“{title}” is still running, and would be stopped. {fate}" for title, fate in fates.items())
    box = parts.message_box(workspace.window, "Still running", "\n\n".join(lines))
    box.setStandardButtons(QMessageBox.StandardButton.Close | QMessageBox.StandardButton.Cancel)
    box.button(QMessageBox.StandardButton.Close).setText(
        "Stop and quit" if quitting else "Stop and close the project"
    )
    box.button(QMessageBox.StandardButton.Cancel).setText("Keep running")
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.setEscapeButton(QMessageBox.StandardButton.Cancel)
    if box.exec() != QMessageBox.StandardButton.Close:
        return False
    for job in workspace.jobs.running(Lane.TRACKING):
        job.stop_now()  # so that its last frames are saved, and labels have their tracks' names
    return True
