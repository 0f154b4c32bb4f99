"""How an export was understood: the answer to a dry run, and part of every report."""

from typing import Annotated, TypedDict


class CountsJson(TypedDict):
    authors: Annotated[int, "Students or teams, reviewed or not."]
    reviewers: Annotated[int, "Identified student reviewers."]
    criteria: Annotated[int, "Criteria that peers scored."]
    peer_reviews: Annotated[int, "Peer reviews with at least one usable score."]
    anonymous_reviews: Annotated[int, "Those of them whose reviewer is hidden."]
    self_reviews: Annotated[int, "Self-ratings or self ranks."]
    rankings: Annotated[int, "Students' rankings."]
    calibration_ratings: Annotated[int, "Ratings of sample texts."]
    instructor_grades: Annotated[int, "Authors with an instructor's grade."]
    instructor_rankings: Annotated[int, "Instructors' rankings."]


class SetAsideJson(TypedDict):
    code: Annotated[str, "The code of the finding that says whom it concerns."]
    reason: Annotated[str, "Why."]
    count: Annotated[int, "How many scores or ranks."]
    rows: Annotated[list[int], "Their rows in the file: the first 200."]


class AccountJson(TypedDict):
    format: Annotated[str, "The reader that was used."]
    columns: Annotated[dict[str, list[str]], "The file's headers, by what they were read as."]
    ignored_columns: Annotated[list[str], "The file's headers that were not read."]
    counts: Annotated[CountsJson, "What was read."]
    set_aside: Annotated[list[SetAsideJson], "What was left out."]
