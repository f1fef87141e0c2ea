"""What an agreement means for a study, in plain words, and what to do about it."""

from typing import Literal, NamedTuple

from homolog.tasks.agreement.figures import LabelAgreement
from homolog.tasks.agreement.superimposing import listed

HIGH, FAIR = 0.9, 0.75  # the usual bands of an intraclass correlation (Koo and Li, 2016)
KEPT_WITHIN = 0.1
LARGE_SHIFT = 0.25  # of the distance between a usual specimen and the mean
_STANDS_OUT = 1.5  # times the median landmark's error

Grade = Literal["good", "unsure", "fair", "poor"]
HEADLINES: dict[Grade, str] = {
    "good": "The shapes agree well",
    "unsure": "Promising, but not yet certain",
    "fair": "Good for large differences only",
    "poor": "The shapes agree poorly",
}


class AgreementVerdict(NamedTuple):
    grade: Grade
    meaning: str
    advice: str

    @property
    def headline(self) -> str:
        return HEADLINES[self.grade]


def verdict_of(
    agreement: LabelAgreement, second: str, *, is_model: bool = False, by_people: LabelAgreement | None = None
) -> AgreementVerdict:
    """`second` names side B inside a sentence. `by_people` is what the model's error stands beside."""
    shape = agreement.shape
    repeatability, kept = shape.repeatability, shape.variance_kept
    is_distorted = abs(kept.value - 1) > KEPT_WITHIN and not kept.low <= 1 <= kept.high
    grade: Grade = "poor" if repeatability.value < FAIR else "fair"
    if repeatability.value >= HIGH and not is_distorted:
        grade = "good" if repeatability.low >= FAIR else "unsure"
    error = min(1 - repeatability.value, 1)
    said = [
        f"{'Under 1%' if error < 0.005 else f'{error:.0%}'} of the variation in shape is measurement error."
    ]
    if is_distorted:
        effect = (
            "shrinks the differences between specimens" if kept.value < 1 else "adds variation of its own"
        )
        said.append(f"With {kept.value:.0%} of the variance, {second} {effect}.")
    if shape.mean_shift.low > 0 and shape.mean_shift.value > LARGE_SHIFT * shape.spread:
        said.append("The mean shapes differ, so do not compare groups that were placed in different ways.")
    if is_model and agreement.only_a:
        said.append(f"The model missed {agreement.only_a:,} of your points, which these figures leave out.")
    if by_people:
        said.append(f"Placed twice by hand, the repeatability is {by_people.shape.repeatability.value:.2f}.")
    return AgreementVerdict(grade, " ".join(said), _advice(agreement, grade, is_model, by_people))


def _advice(agreement: LabelAgreement, grade: Grade, is_model: bool, by_people: LabelAgreement | None) -> str:
    if grade == "good":
        return "Report these figures with your results."
    if grade == "unsure":
        return "Add more specimens, to narrow the intervals."
    ranked = agreement.worst_first()
    usual = ranked[len(ranked) // 2][1].mean
    worst = listed([f"“{name}”" for name, each in ranked[:3] if each.mean > _STANDS_OUT * usual])
    first = f", beginning with {worst}" if worst else ""
    if not is_model:
        return f"Agree on the landmarks' definitions{first}, or analyse the mean of several replicates."
    if by_people and agreement.shape.repeatability.value >= by_people.shape.repeatability.value:
        return f"The model is as repeatable as a person. Sharpen the landmarks' definitions{first}."
    own = "" if by_people else " Place some again by hand, to see how much of the error is your own."
    return f"Label more specimens and train again, or correct the landmarks in Review{first}.{own}"
