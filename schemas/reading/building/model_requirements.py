"""Whether a model can be fitted to a review set, so that an accepted job never fails on its input."""

import numpy as np

from schemas import limits
from schemas.errors import UnfittableError
from schemas.findings import count_of
from schemas.options import GOLDIN_MODELS, RANKING_MODELS
from schemas.review_set import Indexes, ReviewSet


def reviewed_authors(review_set: ReviewSet) -> Indexes:
    rankings = review_set.rankings
    counted = ~np.isnan(review_set.peer.scores[:, review_set.weights > 0]).all(axis=1)
    return np.union1d(review_set.peer.author[counted], rankings.author[~rankings.is_self])


def require_fittable(review_set: ReviewSet) -> None:
    reviewed = reviewed_authors(review_set)
    if len(reviewed) < limits.MIN_REVIEWED_AUTHORS:
        kind = "rankings of two or more" if review_set.model in RANKING_MODELS else "scores"
        causes = [
            finding.message
            for finding in review_set.findings
            if finding.rows or finding.code == "several_rounds"
        ]
        problem = f"Peers' usable {kind} cover {count_of(len(reviewed), 'author')}: too few to say anything."
        raise UnfittableError(
            " ".join([problem, *causes]),
            fix=f"Send the whole class, with at least {limits.MIN_REVIEWED_AUTHORS} reviewed authors.",
            code="too_few_students",
        )
    students, fix = len(review_set.authors), "Split the class."
    limits.enforce(
        students * len(review_set.rubric), limits.MAX_RESULTS, "results (students times criteria)", fix
    )
    if review_set.model != "ratings":
        limits.enforce(
            students,
            limits.MAX_STUDENTS_BEYOND_DEFAULT_MODEL,
            f"students for the model {review_set.model}",
            fix,
        )
    if review_set.model in GOLDIN_MODELS and review_set.model != "goldin-5.2b":
        limits.enforce(
            len(reviewed),
            limits.MAX_STUDENTS_WITH_OWN_VARIANCE,
            "students for Goldin and Ashley's models 5.1a and 5.1b",
            fix="Use the model goldin-5.2b or the default model.",
        )
    graded = np.count_nonzero(~np.isnan(review_set.instructor_grades[reviewed]))
    if review_set.model in GOLDIN_MODELS and graded < limits.MIN_GOLDIN_GRADES:
        raise UnfittableError(
            f"Goldin and Ashley's models need instructor grades for at least {limits.MIN_GOLDIN_GRADES} "
            f"reviewed students, and there are {graded or 'none'}.",
            fix="Add rows with the role 'instructor', or use the default model, which needs none.",
            code="no_instructor_grades",
        )
