"""Each landmark's origin and observer, as one comment of a TPS record, which other programs pass over.

Origins: 1-4,7 clicked by "A"; 5 accepted by "A"; 6 predicted
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from homolog.formats.common.provenance import with_provenance
from homolog.formats.tables.columns import origin_of
from homolog.project import Keypoint

_START = "Origins: "
_SPAN = r"[0-9]{1,6}(?:-[0-9]{1,6})?"
_NAME = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"'
_PART = re.compile(rf"({_SPAN}(?:,{_SPAN})*) (clicked|corrected|accepted|predicted)(?: by ({_NAME}))?")
_WHOLE = re.compile(rf"{_START}{_PART.pattern}(?:; {_PART.pattern})*")


def origins_comment(points: Sequence[Keypoint | None]) -> str:
    """Empty if all were clicked by nobody in particular."""
    numbers = defaultdict(list)
    for number, point in enumerate(points, 1):
        if point:
            numbers[origin_of(point), point.observer].append(number)
    if numbers.keys() <= {("clicked", "")}:
        return ""
    return _START + "; ".join(
        f"{_spans(own)} {origin}" + f" by {json.dumps(observer)}" * bool(observer)
        for (origin, observer), own in numbers.items()
    )


def _spans(numbers: Sequence[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def with_origins(points: Mapping[int, Keypoint], comment: str) -> tuple[dict[int, Keypoint], str]:
    """The points, by their numbers from 1, as the comment describes them. Also the rest of the comment."""
    described, rest = dict(points), []
    for line in comment.split("\n"):
        if not _WHOLE.fullmatch(line):
            rest.append(line)
            continue
        for spans, origin, observer in _PART.findall(line):
            for ends in ([*map(int, span.split("-"))] for span in spans.split(",")):
                for number in points.keys() & range(ends[0], min(ends[-1], max(points, default=0)) + 1):
                    described[number] = with_provenance(points[number], origin, json.loads(observer or '""'))
    return described, "\n".join(rest)
