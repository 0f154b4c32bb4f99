"""From one assignment's rows of the table to its review set."""

from dataclasses import replace

import numpy as np

from schemas.errors import UnfittableError
from schemas.options import RANKING_MODELS, Options
from schemas.reading.building.account import reviews_done, with_counts
from schemas.reading.building.entries import CALIBRATION, INSTRUCTOR, PEER, SELF, Entries
from schemas.reading.building.entry_parsing import read_entries, with_authors, with_names_joined
from schemas.reading.building.instructor import staff_marks
from schemas.reading.building.mark_scales import with_marks
from schemas.reading.building.model_requirements import require_fittable
from schemas.reading.building.numbering import tell_numberings_apart
from schemas.reading.building.people import assign_roles, gather_cohort, with_staff_roles
from schemas.reading.building.rankings import gather_rankings
from schemas.reading.building.ratings import (
    PAIRED_IN_ORDER,
    gather_calibrations,
    gather_reviews,
    note_odd_reviews,
)
from schemas.reading.building.reading_checks import require_most_scores_used, require_one_rubric
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.roster_matching import match_roster
from schemas.reading.building.rounds import one_round
from schemas.reading.building.rubric import build_rubric, usable_scores
from schemas.reading.building.similar_names import with_name_questions
from schemas.reading.building.submissions import overridden, submission_urls
from schemas.reading.building.teams import with_teams
from schemas.reading.table import Table
from schemas.review_set import Criterion, Person, ReviewSet

_DEFAULT_MODELS = {"scores": "ratings", "ranks": "bayesrank"}
# In the other formats a system wrote the ids, so they are neither mistyped nor of two numberings.
_TYPED_FORMATS = ("table", "wide", "sword", "cpr", "forms", "matrix")


def build_review_set(
    course: str | None, assignment: str | None, table: Table, format_name: str, options: Options
) -> ReviewSet:
    context = table.context
    if context.refusal:
        raise context.refusal
    log = ReadingLog(list(context.findings), list(context.set_aside))
    entries, roster = _who_is_who(table, format_name, options, log)
    round_ = one_round(entries, table, options.round, log)
    entries, within_teams = assign_roles(with_authors(round_.entries, log), roster, context.within_teams, log)
    model = _choose_model(entries, options, log)
    cohort = gather_cohort(
        entries, roster, round_.absent, log, is_given=bool(options.roster), within_teams=within_teams
    )

    by_ranks = model in RANKING_MODELS
    rubric: tuple[Criterion, ...] = ()
    places, scores = np.full(len(entries.criteria), -1, np.intp), entries.take(np.arange(0))
    if not by_ranks:
        rubric, places = build_rubric(entries, context.rubric, options, log)
        scores = usable_scores(entries, rubric, places, context.extra_credit, log)
    layout = (places, len(rubric), cohort, log)
    peers = scores.take(scores.role == PEER)
    peer, blank_reviews = gather_reviews(peers, *layout)
    rankings, blank_rankings = gather_rankings(entries.take((entries.role <= SELF) & by_ranks), cohort, log)
    staff = entries.take(entries.role == INSTRUCTOR)
    review_set = ReviewSet(
        course=course,
        assignment=assignment,
        round=round_.name,
        rounds=round_.every,
        title=context.title,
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
        instructor_scale=options.instructor_scale or context.mark_scale,
        reviews_assigned=blank_reviews + blank_rankings + reviews_done(peer, rankings, len(cohort.reviewers)),
        roster=cohort.roster,
        out_of=options.out_of or context.out_of,
        grade_curve=context.grade_curve,
        questions=context.questions,
        urls=submission_urls(entries, table),
        grade_weights=options.weights,
        lms_grades={id_: context.lms_grades[id_] for id_ in cohort.authors if id_ in context.lms_grades},
    )
    require_most_scores_used(review_set, table, options, log)
    require_one_rubric(peers, review_set, table, options)
    review_set = replace(with_teams(review_set, within_teams, staff, log), overrides=overridden(staff, table))
    marked = staff_marks(staff, places, review_set, context.mark_scale, options.rubric, log)
    if len(peer):
        note_odd_reviews(review_set, log)
    findings = [f for f in log.findings if not (context.rows_are_reviews and f.code == PAIRED_IN_ORDER)]
    account = {
        "format": format_name,
        "columns": {name: list(headers) for name, headers in sorted(table.headers.items())},
        "ignored_columns": sorted(table.ignored),
        "set_aside": log.set_aside,
    }
    review_set = replace(review_set, findings=tuple(dict.fromkeys(findings)), account=account)
    review_set = with_marks(review_set, marked.marks, marked.basis)
    if format_name in _TYPED_FORMATS:
        review_set = with_name_questions(review_set, options.joined_names)
    require_fittable(review_set)
    return with_counts(review_set)


def _who_is_who(
    table: Table, format_name: str, options: Options, log: ReadingLog
) -> tuple[Entries, list[Person]]:
    entries = with_names_joined(read_entries(table, log), options.joined_names, log)
    entries = with_staff_roles(entries, log)
    exported, given = table.context.roster, options.roster
    if format_name in _TYPED_FORMATS or options.numbering:
        numbered = tell_numberings_apart(entries, exported + given, table.headers, options.numbering, log)
        entries, exported, given = numbered.entries, numbered.roster(exported), numbered.roster(given)
    return match_roster(entries, exported, given, format_name == "forms")


def _choose_model(entries: Entries, options: Options, log: ReadingLog) -> str:
    is_peer = entries.role == PEER
    has = {"scores": (is_peer & entries.scored).any(), "ranks": (is_peer & entries.ranked).any()}
    if not any(has.values()):
        raise UnfittableError(
            "There are no peer reviews: only blanks, self-ratings, calibrations or the instructor's rows.",
            fix="Export again once peers have reviewed, and check the role and reviewer columns.",
            code="no_peer_reviews",
        )
    model = options.model or _DEFAULT_MODELS["scores" if has["scores"] else "ranks"]
    used, other = ("ranks", "scores") if model in RANKING_MODELS else ("scores", "ranks")
    if not has[used]:
        raise UnfittableError(
            f"The model {model} needs {used}, and the peers gave only {other}.",
            fix="Choose no model, and a fitting one is used.",
            code="model_mismatch",
        )
    if has[other]:
        log.note(
            "scores_and_ranks",
            "info",
            f"Peers gave both scores and ranks; this report uses their {used}.",
            f"Choose the model {_DEFAULT_MODELS[other]} to use their {other}.",
        )
    if used == "ranks" and (options.scale or options.rubric):
        message = "The scale and the rubric were not used, as this report is on ranks."
        log.note("option_unused", "info", message, "They can be left out.")
    return model
