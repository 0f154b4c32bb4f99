"""An instructor's mark as it is typed: 18, 17,5, 18/20 or 90%."""

import math
import re
from typing import NamedTuple

from schemas import limits
from schemas.errors import InputError
from schemas.reading.cells import clean, folded, quoted
from schemas.review_set import ReviewSet, Scale

BONUS = 0.1  # how far over the top a mark may be, as a share of the top

_NUMBER = r"\d{1,12}(?:\.\d{0,20}|,\d{1,2}|,\d{4,20})?|\.\d{1,20}"  # 1,000 could be a thousand
_MARK = re.compile(rf"([+-]?(?:{_NUMBER}))(?: ?(?:/|out of|of) ?({_NUMBER})| ?(%))?(?: ?(?:pts?|points?))?")


class TypedMark(NamedTuple):
    points: float
    out_of: float | None  # where the text says so

    def on(self, scale: Scale) -> float:
        """18/20 is 18 on a scale up to 20, and 90 on one up to 100."""
        return self.points if self.out_of is None else round(self.points * scale.high / self.out_of, 9)


def read_mark(text: str) -> TypedMark | None:
    """None for a blank. Raises InputError, in a teacher's words."""
    if not (text := clean(text)):
        return None
    if match := _MARK.fullmatch(folded(text)):
        points, out_of = (float(part.replace(",", ".")) if part else None for part in match.groups()[:2])
        if points is not None and abs(points) <= limits.MAX_SCORE and out_of != 0:
            return TypedMark(points + 0.0, 100.0 if match[3] else out_of)
    raise InputError(f"{quoted(text)} is not a mark.", fix="Type it as 18, 18/20 or 90%.", code="not_a_mark")


def parse_mark(text: str, scale: Scale) -> float | None:
    """The mark on `scale`, or None for a blank. Raises InputError if it is no mark, or is off the scale."""
    if (typed := read_mark(text)) is None:
        return None
    if not is_on_scale(mark := typed.on(scale), scale):
        raise InputError(f"{quoted(text)} is off the scale.", fix=allowed_marks(scale), code="off_scale")
    return mark


def is_on_scale(mark: float, scale: Scale) -> bool:
    """A zero is on every scale, and so is a small bonus."""
    most = scale.high + BONUS * abs(scale.high)
    return min(scale.low, 0) <= mark and (mark <= most or math.isclose(mark, most))


def allowed_marks(scale: Scale) -> str:
    return f"Give a mark from {min(scale.low, 0):g} to {scale.high:g}."


def sole_weight(review_set: ReviewSet) -> float:
    """With one criterion, a mark is given on that criterion's scale, which its weight then multiplies."""
    return review_set.rubric[0].weight if len(review_set.rubric) == 1 else 1.0


def rubric_scale(review_set: ReviewSet) -> Scale | None:
    """The scale of a mark that is given as the rubric's total."""
    total, weight = review_set.total_scale, sole_weight(review_set)
    return Scale(total.low / weight, total.high / weight) if review_set.rubric else None


def mark_scale(review_set: ReviewSet) -> Scale:
    """What a further mark is out of."""
    return review_set.instructor_scale or rubric_scale(review_set) or Scale(0.0, 100.0)
