"""An import in words."""

from homolog_gui.panels.exchange.plan import Plan
from homolog_gui.widgets.parts import count


def contents(plan: Plan) -> str:
    project, found, images = plan.reading.project, plan.inventory, plan.images
    details = [
        (len(project.instances) if len(project.instances) != images else 0, "instance"),
        (len(project.names), "landmark name"),
        (found.tie_points, "tie point"),
        (found.occluded, "occluded point"),
        (len(project.skeleton), "skeleton edge"),
        (len(project.pairs), "pair"),
    ]
    headline = f"{count(found.labels, 'keypoint')} on {count(images, 'image')}"
    return f"{headline}\n{', '.join(count(*detail) for detail in details if detail[0])}".strip()


def additions(plan: Plan) -> list[str]:
    before, after = plan.base, plan.merge.project
    added = [
        (plan.merge.new_labels, "label"),
        (plan.merge.new_suggestions, "suggestion"),
        (plan.new_images, "image"),
        (len(after.names) - len(before.names), "name"),
        (len(after.pairs) - len(before.pairs), "pair"),
        (len(after.skeleton) - len(before.skeleton), "skeleton edge"),
        (len(after.runs) - len(before.runs), "run"),
    ]
    return [count(*each) for each in added if each[0]]


def effect(plan: Plan) -> str:
    merge, sentences = plan.merge, []
    if added := additions(plan):
        sentences.append(f"Adds {', '.join(added)}.")
    if merge.conflicts and plan.rules.prefer_incoming:
        sentences.append(f"Changes {count(len(merge.conflicts), 'label')}.")
    if merge.known_labels:
        sentences.append(f"The project already has {count(merge.known_labels, 'label')} from this file.")
    return " ".join(sentences)


def remarks(plan: Plan) -> list[str]:
    lines = list(plan.reading.remarks)
    if missing := plan.reading.missing_images:
        lines.insert(
            0, f"{count(len(missing), 'image')} not found. Choose their folder, or locate them later."
        )
    return lines


def bulleted(lines: list[str]) -> str:
    return "\n".join(f"•  {line}" for line in lines)
