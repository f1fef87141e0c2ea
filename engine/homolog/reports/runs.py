"""The words by which the window and the report both describe a run."""

from datetime import datetime
from typing import get_args

from homolog.features import FEATURES
from homolog.project import Run
from homolog.settings import Settings
from homolog.training import Report
from homolog.training.images import Task
from homolog.training.placing_report import PlacingReport, length_text
from homolog.training.runs import run_settings

TITLES = {
    "ssvm": "Latent SSVM",
    "krr": "Kernel ridge",
    **{name: features.title for name, features in FEATURES.items()},
    "margin": "Margin rescaling",
    "slack": "Slack rescaling",
    "sampled": "Slack rescaling, sampled",
    "gaussian": "Gaussian",
    "laplacian": "Laplacian",
    "linear": "Linear",
    "auto": "Automatic",
    "n^-1/4": "n^(−1/4)",
    "n^-1/2": "n^(−1/2)",
}
"""For each value that a setting can take."""


def settings_title(settings: Settings, placing: PlacingReport | None = None) -> str:
    """With `placing`, it names the loss that placing went on to use."""
    learner = "Paper preset" if settings.preset else TITLES[settings.method]
    features = settings.chosen_features()
    return (
        f"{learner}, {placing.loss if placing else settings.chosen_loss().title}"
        + f", {features.title}" * bool(features.backbone)
    )


def task_title(settings: Settings, report: Report, task: Task) -> str:
    """With the loss and the features that this task went on to use."""
    choice = report.features.get(task)
    used = settings.using(choice.name) if choice else settings
    return settings_title(used, report.placing if task == "placing" else None)


def run_title(run: Run, task: Task) -> str:
    """Its title, with the loss and the features that this task used, where those were left open."""
    report = Report.from_json(run.report)
    if not (report.placing and report.matching):
        return run.title
    settings = run_settings(run)
    own, titles = (
        task_title(settings, report, task),
        (task_title(settings, report, e) for e in get_args(Task)),
    )
    # One title may be the beginning of the other.
    return run.title.replace(max((each for each in titles if each in run.title), key=len, default=own), own)


def describe_settings(settings: Settings) -> list[tuple[str, str]]:
    """The settings that had an effect, as (name, value)."""
    loss = settings.chosen_loss()
    parameter = f", {loss.parameter.name} {loss.parameter.value:g}" if loss.parameter else ""
    rows = [("Learner", TITLES[settings.method] + ", paper preset" * bool(settings.preset))]
    title = loss.title + parameter if settings.loss is not None else f"Automatic: {loss.title} for matching"
    rows += [("Loss", title), ("Features", TITLES[settings.features])]
    if settings.method == "ssvm":
        rows.append(("Objective", TITLES[settings.chosen_objective()]))
    else:
        rows.append(("Kernel", TITLES[settings.kernel]))
    given = settings.regularisation
    rows.append(("λ", TITLES[given] if isinstance(given, str) else f"{given:.3g}"))
    return [*rows, ("Mirror images", "Allowed" if settings.mirror else "No"), ("Seed", str(settings.seed))]


def task_figure(report: Report, task: Task) -> str:
    """The one figure by which a list of runs tells them apart; empty if there is none."""
    if task == "placing":
        placing = report.placing
        return length_text(placing.median, placing.unit) if placing and placing.is_settled else ""
    result = report.matching
    return "" if result is None or result.test is None else f"{result.test:.1f}% {result.test_name.lower()}"


def created_text(run: Run) -> str:
    try:
        return f"{datetime.fromisoformat(run.created):%d %b %Y, %H:%M}"
    except ValueError:
        return run.created
