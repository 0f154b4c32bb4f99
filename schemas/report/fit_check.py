"""Report fields on whether the rating model describes the class."""

from typing import Annotated, TypedDict

from schemas.report.estimate import Estimate


class ShareJson(TypedDict):
    label: Annotated[str, "The score, or the gap in points."]
    observed: Annotated[float, "Its share in this class."]
    expected: Annotated[Estimate | None, "Its share in classes simulated from the fit."]


class FitCheckJson(TypedDict):
    describes_class: Annotated[bool, "Whether this class looks like those simulated from the fit."]
    scores: Annotated[list[ShareJson], "The peers' scores, from the bottom of the scale to the top."]
    disagreement: Annotated[list[ShareJson], "The gaps between two totals for the same work, smallest first."]
