"""How well the ranking agrees with the instructor, whose judgements never enter the fit."""

import numpy as np

from schemas.marks import mark_scale
from schemas.report.ranking import InstructorAgreementJson
from schemas.review_set import ReviewSet
from worker.analysis.estimates import numbers
from worker.analysis.grades.marks import stands_alone
from worker.analysis.rankings.ordinal import spearman, win_rates
from worker.analysis.rankings.standings import Standing

_FEWEST_AUTHORS = 3


def instructor_agreement(review_set: ReviewSet, standing: Standing) -> InstructorAgreementJson | None:
    """With the win rates in the instructors' rankings or, if there are none, with their grades."""
    count, staff, rankings = len(review_set.authors), review_set.instructor_rankings, review_set.rankings
    marks = review_set.instructor_grades
    order = np.where(stands_alone(review_set, mark_scale(review_set)), np.nan, marks)
    if len(staff):
        order = win_rates(staff.ranking, staff.author, staff.rank, count)
    judged = int(np.count_nonzero(~np.isnan(order + standing.mean)))
    if judged < _FEWEST_AUTHORS:
        return None
    by_peer = ~rankings.is_self
    borda = win_rates(rankings.ranking[by_peer], rankings.author[by_peer], rankings.rank[by_peer], count)
    ours, plain = numbers(np.array([spearman(-standing.mean, order), spearman(borda, order)]))
    return {
        "source": "rankings" if len(staff) else "grades",
        "authors": judged,
        "spearman": ours,
        "borda_spearman": plain,
    }
