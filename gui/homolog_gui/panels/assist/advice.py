"""The one thing that is most worth doing next."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from homolog.project import Instance
from homolog.project.standing import has_suggestions
from homolog_gui.panels.assist.assistant import Assistant
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workflow import StepName, is_tracked
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.commands import Command

ENOUGH_EXAMPLES = 5
MOST_DOUBT = 0.5  # of the points to check. With more, correcting whole images is the quicker way.
UNMEASURED = "How far off the model is has not been measured. A few images placed blind will tell."


class Offer(NamedTuple):
    text: str
    act: Callable[[], object]
    keys: str = ""

    @property
    def meaning(self) -> str:
        """Its text without the count, which changes as the work goes on."""
        return re.sub(r"[\d,]+", "", self.text)


class Advice(NamedTuple):
    line: str
    first: Offer | None = None
    second: Offer | None = None


def _another_image(assistant: Assistant) -> Offer:
    return Offer("Label another image", assistant.next_image.trigger, "Shift+U")


def _why_label_more(workspace: Workspace) -> str:
    """Empty if the model is sure enough, or if it came from a file and so learns nothing here."""
    share = workspace.progress.doubtful_share()
    if share <= MOST_DOUBT or workspace.trainer.current.is_from_file:
        return ""
    return f"{share:.0%} of the suggested points are doubtful. Correct more images to teach the model."


def _is_unmeasured(workspace: Workspace) -> bool:
    trainer = workspace.trainer
    is_said = trainer.run is not None and trainer.run.report.get("lacks_own_labels", False)
    instances = workspace.document.project.instances.values()
    return is_said and not trainer.is_learning and not any(each.specimen.blind_check for each in instances)


def _for_video(workspace: Workspace, assistant: Assistant, animal: Instance, examples: int) -> Advice | None:
    """Once there are enough examples, the timeline takes the place of the list of images."""

    def offer(command: Command, keys: str = "") -> Offer:
        return Offer(command, lambda: workspace.commands[command].trigger(), keys)

    accept = (
        Offer("Accept this animal", assistant.does.accept_shown, "Shift+Enter")
        if has_suggestions(animal)
        else None
    )
    if is_tracked(workspace.document.project, animal.image):
        return Advice(
            "Drag a wrong point, and it is carried to the frames around.",
            offer(Command.NEXT_DOUBTFUL, "Shift+N"),
            accept,
        )
    if workspace.jobs.running(Lane.TRACKING):
        return Advice("Tracking. You can go on working.", accept)
    if examples >= ENOUGH_EXAMPLES:
        if line := _why_label_more(workspace):
            following = _another_image(assistant)
            return Advice(line, accept or following, offer(Command.TRACK))
        return Advice("The model has enough examples to try the whole video.", offer(Command.TRACK), accept)
    return None


def advise(workspace: Workspace, assistant: Assistant) -> Advice:
    document, states, does = workspace.document, workspace.progress.states, assistant.does
    sides = [document.project.instances[key] for key in document.view]
    examples, to_do, to_check = workspace.progress.examples, workspace.progress.to_suggest, states["to check"]
    if workspace.trainer.current.is_from_file:
        examples = max(examples, ENOUGH_EXAMPLES)
    has_sheet, can_place = "Review" in document.steps, does.why_not_suggest(everywhere=True) is None
    here = Offer("Suggest here", assistant.suggest.trigger, "G")
    review = Offer(f"Review {to_check:,} on the sheet", partial(document.go_to_step, "Review"))
    rest = Offer(f"Suggest the other {to_do:,}", assistant.suggest_all.trigger, "Shift+G")
    blind = Offer("Place a few blind", lambda: workspace.commands[Command.PLACE_A_FEW_BLIND].trigger())
    onward = rest if to_do and can_place else review if has_sheet and to_check > 1 else None
    if (left := does.renewer.awaited) is not None:
        line = f"Renewing the suggestions before they are accepted: {left:,} to go."
        return Advice(line, None, Offer("Do not accept", does.renewer.give_up_waiting))
    is_video = document.workflow == "video" and any(each.track is not None for each in sides)
    if is_video and (advice := _for_video(workspace, assistant, sides[0], examples)):
        return advice
    if does.batch.is_running:
        stop = Offer("Stop", does.batch.stop, "Shift+G")
        line = f"Suggested {does.batch.done:,} of {does.batch.total:,}. You can go on working."
        return (
            Advice(line, review._replace(text="Review them as they come"), stop)
            if has_sheet
            else Advice(line, stop)
        )
    if workspace.trainer.is_learning and workspace.trainer.placer is None:
        return Advice("Learning from your labels. You can go on working.")
    doubt = _why_label_more(workspace) if examples >= ENOUGH_EXAMPLES and onward else ""
    another = _another_image(assistant)
    if any(map(has_suggestions, sides)):
        accept = Offer("Accept and go on", does.accept_and_go_on, "Shift+Enter, then U")
        if doubt:
            return Advice(doubt, accept, onward)
        if examples >= ENOUGH_EXAMPLES and onward:
            return Advice(
                "The model has enough examples to try the rest."
                if to_do
                else "The sheet is the quickest way to check many.",
                onward,
                accept,
            )
        return Advice(
            "Drag the points that are wrong."
            + " Each image that you accept teaches the model." * (not workspace.trainer.current.is_from_file),
            accept,
            onward,
        )
    if does.can_transfer() and does.why_not_suggest() is None:
        return Advice("Homolog can find the points that one side lacks.", here, onward)
    if does.is_bare_pair():
        matches = Offer("Find matches", assistant.suggest.trigger, "G")
        return Advice(
            "Click a point, and its partner is suggested. Or let Homolog choose the points.", matches
        )
    if not can_place:
        return Advice("Label one image, and Homolog suggests points on the next.")
    if not all(each.is_labelled for each in sides):
        return Advice("Homolog can place the landmarks for you to correct.", here, onward)
    if late := does.late_names():
        if lacking := does.why_not_late():
            return Advice(
                lacking, rest._replace(text="Suggest on the unlabelled") if states["to do"] else None
            )
        more = f" and {len(late) - 1} more" if late[1:] else ""
        return Advice(f"Homolog can add “{late[0]}”{more} to the specimens that were done before.", rest)
    if to_do and examples < ENOUGH_EXAMPLES:
        noun = "animals" if is_video else "images"
        line = f"About {ENOUGH_EXAMPLES} labelled {noun} make a good model. You have {examples}."
        return Advice(line, another, rest)
    if doubt:
        return Advice(doubt, another, onward)
    if to_do and _is_unmeasured(workspace):
        return Advice(UNMEASURED, rest, blind)
    if to_do:
        return Advice("The model has enough examples to try the rest.", rest)
    if to_check:
        following = Offer("Go to the next to check", workspace.navigator.next_unlabelled, "U")
        if _is_unmeasured(workspace):
            return Advice(UNMEASURED, review if has_sheet else following, blind)
        return Advice("Every image has labels or suggestions.", review if has_sheet else following)
    step: StepName = "Train" if document.workflow == "pairs" else "Export"
    proceed = Offer(f"Next: {step}", partial(document.go_to_step, step))
    if _is_unmeasured(workspace):
        return Advice(UNMEASURED, blind, proceed)
    return Advice("Every image is labelled.", proceed, Offer("Check my labels", assistant.check.trigger))
