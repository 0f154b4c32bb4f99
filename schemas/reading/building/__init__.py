"""From one assignment's rows of the table to its review set."""

from dataclasses import replace

import numpy as np

from schemas.errors import UnfittableError
from schemas.options import RANKING_MODELS, Options
from schemas.reading.building.account import reviews_done, with_counts
from schemas.reading.building.entries import CALIBRATION, INSTRUCTOR, PEER, SELF, Entries
from schemas.reading.building.entry_parsing import read_entries
from schemas.reading.building.instructor import instructor_grades
from schemas.reading.building.model_requirements import require_fittable
from schemas.reading.building.people import assign_roles, gather_cohort, match_roster
from schemas.reading.building.rankings import gather_rankings
from schemas.reading.building.ratings import (
    PAIRED_IN_ORDER,
    gather_calibrations,
    gather_reviews,
    note_odd_reviews,
)
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.rubric import build_rubric, usable_scores
from schemas.reading.building.selection import one_round
from schemas.reading.table import Table
from schemas.review_set import Criterion, ReviewSet

_DEFAULT_MODELS = {"scores": "ratings", "ranks": "bayesrank"}


def build_review_set(
    course: str | None, assignment: str | None, table: Table, format_name: str, options: Options
) -> ReviewSet:
    context = table.context
    if context.refusal:
        raise context.refusal
    log = ReadingLog(list(context.findings))
    round_name, table = one_round(table, options.round, log)
    entries = read_entries(table, log)
    roster = match_roster(entries.people, context.roster, options.roster)
    entries = assign_roles(entries, roster, log)
    model = _choose_model(entries, options.model, log)
    cohort = gather_cohort(entries, roster, bool(options.roster), log)

    by_ranks = model in RANKING_MODELS
    rubric: tuple[Criterion, ...] = ()
    places, scores = np.full(len(entries.criteria), -1, np.intp), entries.take(np.arange(0))
    if not by_ranks:
        rubric, places = build_rubric(entries, context.rubric, options, log)
        scores = usable_scores(entries, rubric, places, log)
    layout = (places, len(rubric), cohort, log)
    peer, blank_reviews = gather_reviews(scores.take(scores.role == PEER), *layout)
    rankings, blank_rankings = gather_rankings(entries.take((entries.role <= SELF) & by_ranks), cohort, log)
    staff = entries.take(entries.role == INSTRUCTOR)
    review_set = ReviewSet(
        course=course,
        assignment=assignment,
        round=round_name,
        model=model,
        seed=options.seed,
        rubric=rubric,
        authors=cohort.authors,
        reviewers=cohort.reviewers,
        peer=peer,
        own=gather_reviews(scores.take(scores.role == SELF), *layout)[0],
        calibrations=gather_calibrations(scores.take(scores.role == CALIBRATION), *layout),
        rankings=rankings,
        instructor_rankings=gather_rankings(staff, cohort, log)[0],
        instructor_grades=np.full(len(cohort.authors), np.nan),
        instructor_scale=options.instructor_scale,
        reviews_assigned=blank_reviews + blank_rankings + reviews_done(peer, rankings, len(cohort.reviewers)),
        roster=cohort.roster,
        out_of=options.out_of,
        grade_weights=options.weights,
        lms_grades={id_: context.lms_grades[id_] for id_ in cohort.authors if id_ in context.lms_grades},
    )
    grades, grade_scale = instructor_grades(staff, places, review_set, cohort, log)
    if len(peer):
        note_odd_reviews(review_set, log)
    findings = [f for f in log.findings if not (context.rows_are_reviews and f.code == PAIRED_IN_ORDER)]
    account = {
        "format": format_name,
        "columns": {name: list(headers) for name, headers in sorted(table.headers.items())},
        "ignored_columns": sorted(table.ignored),
        "set_aside": log.set_aside,
    }
    review_set = replace(
        review_set,
        instructor_grades=grades,
        instructor_scale=grade_scale,
        findings=tuple(dict.fromkeys(findings)),
        account=account,
    )
    require_fittable(review_set)
    return with_counts(review_set)


def _choose_model(entries: Entries, asked: str | None, log: ReadingLog) -> str:
    is_peer = entries.role == PEER
    has = {"scores": (is_peer & entries.scored).any(), "ranks": (is_peer & entries.ranked).any()}
    if not any(has.values()):
        raise UnfittableError(
            "There are no peer reviews: only blanks, self-ratings, calibrations or the instructor's rows.",
            fix="Export again once peers have reviewed, and check the role and reviewer columns.",
            code="no_peer_reviews",
        )
    model = asked or _DEFAULT_MODELS["scores" if has["scores"] else "ranks"]
    used, other = ("ranks", "scores") if model in RANKING_MODELS else ("scores", "ranks")
    if not has[used]:
        raise UnfittableError(
            f"The model {model} needs {used}, and the peers gave only {other}.",
            fix="Leave the model option out.",
            code="model_mismatch",
        )
    if has[other]:
        log.note(
            "scores_and_ranks",
            "info",
            f"Peers gave both scores and ranks; this report uses their {used}.",
            f"Set the model option to {_DEFAULT_MODELS[other]} to use their {other}.",
        )
    return model
