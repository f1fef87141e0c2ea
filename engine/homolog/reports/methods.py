"""A paragraph for a paper's methods. Each sentence is there only if the project shows that it was done."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from homolog.model import Model
from homolog.project import Instance, Keypoint, Project
from homolog.project.blind_check import check_specimens, hand_points, model_points
from homolog.project.observers import UNNAMED
from homolog.reports.agreement import main_figures
from homolog.settings import SSVM_PLACING_LOSS, Settings
from homolog.structured.losses import LOSSES
from homolog.tasks.agreement.study import Compared, StudyAgreement, study_steps
from homolog.tasks.agreement.superimposing import listed
from homolog.training import Report
from homolog.training.runs import run_settings
from homolog.version import __version__

_HOW = {
    "clicked": "placed by hand",
    "corrected": "suggested by a model and corrected by hand",
    "accepted": "suggested by a model and accepted unchanged",
    "unchecked": "placed by a model and not checked",
}
_LEARNERS = {"ssvm": "a latent structured SVM", "krr": "structured kernel ridge regression"}
_BUILT_IN = "Homolog's built-in gradient and colour"
_MOST_OBSERVERS = 12


class Methods(NamedTuple):
    paragraph: str  # empty if no specimen has a landmark
    study: StudyAgreement


def methods_steps(project: Project, loaded: Model | None = None) -> Generator[None, None, Methods]:
    """`loaded` is the model in use, if it came from a file and not from one of the project's runs."""
    study = yield from study_steps(project)
    specimens, points = [], []
    for each in project.instances.values():
        own = {**each.suggestions, **each.labels}
        if each.specimen.excluded is None and (found := {n: own[n] for n in project.names if n in own}):
            specimens.append(each)
            points += [
                (name, p if name in each.labels else p._replace(unchecked=True)) for name, p in found.items()
            ]
            yield
    if not points:
        return Methods("", study)
    suggested = [point for _, point in points if _origin(point) != "clicked"]
    if not suggested and study.of_kind("check"):
        suggested = [
            point for each in check_specimens(project) for point in (model_points(each) or {}).values()
        ]
    sentences = (
        *_data(project, specimens, points),
        *_models(project, suggested, loaded),
        *_check(project, study),
        *_replicates(study),
    )
    return Methods(" ".join(sentences), study)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _were(number: int) -> str:
    return "was" if number == 1 else "were"


def _origin(point: Keypoint) -> str:
    return "unchecked" if point.is_prediction else point.origin


def _shares(origins: Counter[str], noun: str) -> str:
    total = origins.total()
    if len(origins) == 1:
        return f"{'All' if total > 1 else 'The'} {_count(total, noun)} {_were(total)} {_HOW[min(origins)]}."
    parts = [f"{n:,} {_were(n)} {how}" for origin, how in _HOW.items() if (n := origins[origin])]
    return f"Of the {_count(total, noun)}, {', '.join(parts[:-1])}, and {parts[-1]}."


def _data(
    project: Project, specimens: Sequence[Instance], points: Sequence[tuple[str, Keypoint]]
) -> Iterator[str]:
    landmarks = _count(len({name for name, _ in points}), "landmark")
    yield f"We recorded {landmarks} on {_count(len(specimens), 'specimen')} in Homolog {__version__}."
    yield _shares(Counter(_origin(point) for _, point in points), "point")
    curves = Counter[str](curve.origin for each in specimens for curve in each.curves.values())
    curves += Counter(unchecked=sum(len(e.suggested_curves.keys() - e.curves.keys()) for e in specimens))
    if curves:
        yield _shares(curves, "curve")
    observers = Counter(point.observer for _, point in points if not point.is_prediction)
    if list(observers) != [""] * len(observers):
        each = [f"{name or 'an unnamed observer'} ({n:,})" for name, n in observers.most_common()]
        yield f"Points were placed or checked by {listed(each, _MOST_OBSERVERS)}."
    if excluded := sum(each.specimen.excluded is not None for each in project.instances.values()):
        yield f"We excluded {_count(excluded, 'further specimen')}."


def _models(project: Project, suggested: Sequence[Keypoint], loaded: Model | None) -> Iterator[str]:
    """A point knows the run that suggested it, though a later quick run may have taken that run's place."""
    by_run = Counter(point.run for point in suggested)
    foreign = by_run.pop("", 0)
    cited = [run for run in project.runs if run.id in by_run]
    texts = [_model_text(run_settings(run), run.report) for run in cited or project.runs[-1:]]
    kinds = Counter[str]()
    for run, text in zip(cited, texts, strict=False):
        kinds[text] += by_run[run.id]
    if by_run and len(cited) < len(by_run):
        last = f"its last version was {texts[-1]}" if texts else "its settings are not on record"
        yield f"The model was trained again as the work went on; {last}."
    elif len(kinds) == 1:
        yield f"The model was {texts[0]}."
    elif kinds:
        yield f"The models were {'; and '.join(f'{text} ({n:,} points)' for text, n in kinds.items())}."
    if foreign:
        which = f"{foreign:,} of the suggestions" if by_run else "The suggestions"
        yield f"{which} came from a model that is not part of the project."
        if loaded:
            yield f"The one last loaded was {_model_text(loaded.settings, loaded.report)}."


def _model_text(settings: Settings, stored: Mapping[str, Any]) -> str:
    """With the loss and the features that placing went on to use."""
    report = Report.from_json(stored)
    choice = report.features.get("placing")
    features = (settings.using(choice.name) if choice else settings).chosen_features()
    if report.placing:
        loss = report.placing.loss
    elif settings.loss is not None:
        loss = settings.chosen_loss().title
    else:  # kernel ridge chooses its own, and only a measured run says which
        loss = LOSSES[SSVM_PLACING_LOSS].title if settings.method == "ssvm" else "automatically chosen"
    kind = features.title if features.backbone else _BUILT_IN
    return f"{_LEARNERS[settings.method]} with the {loss} loss, on {kind} features"


def _figures(compared: Compared) -> dict[str, str]:
    figures = main_figures(compared.agreement)
    return {name: f"{value} ({'95% CI ' * (name == figures[0][0])}{span})" for name, value, span in figures}


def _check(project: Project, study: StudyAgreement) -> Iterator[str]:
    if (check := study.of_kind("check")) is None:
        return
    drawn = [each for each in project.instances.values() if each.specimen.blind_check]  # excluded or not
    count = len(check.agreement.specimens)
    placed = sum(bool(hand_points(each)) for each in drawn)
    error, repeatability, kept, shift = _figures(check).values()
    which = "placed" if placed == len(drawn) else f"{placed:,} of them were placed"
    yield (
        f"As a blind check, {len(drawn):,} specimens were drawn at random and {which} by hand with all "
        "labels and suggestions hidden; these points trained no model."
    )
    corrected = f", of which {check.corrected:,} had been corrected by hand," * bool(check.corrected)
    shapes = len(check.agreement.shape.specimens)
    yield (
        f"Homolog's {_count(check.agreement.points, 'point')}{f' on {count:,} specimens' * (count != placed)}"
        f"{corrected} lay on average {error} from them."
    )
    if missed := check.agreement.only_a:
        yield f"It lacked a further {_count(missed, 'point')}."
    yield (
        f"After Procrustes superimposition{f' of the {shapes:,} complete specimens' * (shapes != count)}, "
        f"repeatability was {repeatability}, Homolog's landmarks had {kept} of the shape variance of the "
        f"manual ones, and the mean shapes were a Procrustes distance of {shift} apart."
    )
    if (alone := study.of_kind("model")) and check.corrected:
        error, repeatability, *_ = _figures(alone).values()
        yield f"Without corrections, the model's mean error was {error} and repeatability {repeatability}."


def _replicates(study: StudyAgreement) -> Iterator[str]:
    for each in study.comparisons:
        if each.is_by_hand:
            a, b = (side.replace(UNNAMED, "an unnamed observer") for side in each.sides)
            who = f"by both {a} and {b}" if a != b else "twice" + f" by {a}" * (each.sides[0] != UNNAMED)
            error, repeatability, *_ = _figures(each).values()
            yield (
                f"On {len(each.agreement.specimens):,} specimens placed by hand {who}, the mean difference "
                f"was {error} and repeatability {repeatability}."
            )
