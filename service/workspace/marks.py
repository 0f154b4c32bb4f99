"""Saving what an instructor corrects in the report. Each mark is saved alone, so a mistake costs one."""

from dataclasses import replace
from math import isclose

import numpy as np
from flask import Response, jsonify, request

from schemas.corrections import Corrections, ExcludedReviewSchema
from schemas.errors import InputError
from schemas.marks import TypedMark, parse_mark
from schemas.option_fields import load_or_refuse
from schemas.options import load_options
from schemas.report.questions import QuestionJson
from schemas.review_set import ReviewSet, Scale
from service.web.context import store
from service.web.problems import Problem
from service.workspace.answers import answers_in, typed_scale
from service.workspace.pages import is_from_script, page_blueprint, see_other
from service.workspace.visitors import ASSIGNMENT_PREFIX, Visitor, for_instructors
from worker.store.assignments import STANDING
from worker.store.corrections import Change, change_corrections
from worker.store.errors import ConflictError

_ANSWERS_WITHOUT_FILE = frozenset({"instructor_scale", "joined_names"})

blueprint = page_blueprint("marks", ASSIGNMENT_PREFIX)


def mark_fields(corrections: Corrections, author: str) -> dict[str, str]:
    """What the form for one mark holds. `was` comes back with it, to reveal a colleague's change."""
    mark, override = (
        corrections.instructor_grades.get(author),
        "on" if author in corrections.overrides else "",
    )
    if mark is None:
        return {"mark": "", "was": "", "override": ""}
    return {"mark": f"{mark:.6g}", "was": f"{float(mark)!r}{override}", "override": override}


def is_correction(question: QuestionJson) -> bool:
    """Whether it can be answered without the file."""
    options = {question["option"], *(name for choice in question["choices"] for name in choice["options"])}
    return not options.isdisjoint(_ANSWERS_WITHOUT_FILE)


@blueprint.post("/marks")
@for_instructors
def save_mark(visitor: Visitor, assignment_id: str) -> Response:
    author, scale = request.form.get("author", ""), typed_scale(request.form.get("scale", ""))
    mark = parse_mark(request.form.get("mark", ""), scale)

    def with_mark(stored: Corrections, review_set: ReviewSet) -> Corrections:
        _require_same_scale(stored, review_set, scale)
        _require_same_mark(stored, author)
        overrides = (author,) if mark is not None and "override" in request.form else ()
        changed = stored.merged(Corrections({author: mark}, scale, overrides=overrides))
        if mark is None and not _is_marked_in_export(review_set, author):
            kept = {id: grade for id, grade in changed.instructor_grades.items() if id != author}
            return replace(changed, instructor_grades=kept)
        return changed

    saved = _change(visitor, assignment_id, with_mark)
    return jsonify(mark_fields(saved, author)) if is_from_script() else _back(visitor, assignment_id)


@blueprint.post("/scale")
@for_instructors
def change_scale(visitor: Visitor, assignment_id: str) -> Response:
    before, after = (typed_scale(request.form.get(name, "")) for name in ("scale", "out_of"))

    def rescaled(stored: Corrections, review_set: ReviewSet) -> Corrections:
        _require_same_scale(stored, review_set, before)
        if not np.isnan(review_set.instructor_grades).all() or review_set.team_marks:
            raise InputError(
                f"The export holds marks out of {before.high:g}, and all marks share one scale.",
                fix="Type yours as 18/20 or 90%. The gradebook's maximum is chosen under Grades.",
                code="export_has_marks",
            )
        marks = {
            id: mark and TypedMark(mark, before.high).on(after)
            for id, mark in stored.instructor_grades.items()
        }
        return replace(stored, instructor_grades=marks, instructor_scale=after)

    _change(visitor, assignment_id, rescaled)
    return _back(visitor, assignment_id)


@blueprint.post("/exclusions")
@for_instructors
def exclude(visitor: Visitor, assignment_id: str) -> Response:
    named = {name: request.form.get(name) or None for name in ("author", "reviewer", "review")}
    restores = "restore" in request.form
    if named["reviewer"] and not restores:
        named["review"] = None  # an LMS gives a review a new id when it is redone
    review = load_or_refuse(ExcludedReviewSchema(), named, "review")

    def changed(stored: Corrections, _: ReviewSet) -> Corrections:
        others = tuple(each for each in stored.excluded_reviews if each != review)
        return replace(stored, excluded_reviews=others if restores else (*others, review))

    _change(visitor, assignment_id, changed)
    return jsonify({}) if is_from_script() else _back(visitor, assignment_id)


@blueprint.post("/answers")
@for_instructors
def answer(visitor: Visitor, assignment_id: str) -> Response:
    answers = answers_in(request.form, {})
    if not answers:
        raise InputError("No answer was chosen.", fix="Go back and choose one.", code="no_answer")
    if not answers.keys() <= _ANSWERS_WITHOUT_FILE:
        fix = "Add the export again, and give this answer where Peerlens shows how it read the file."
        raise InputError("This answer changes how the file is read.", fix=fix, code="needs_file")
    options = load_options(answers)
    added = Corrections(instructor_scale=options.instructor_scale, joined_names=options.joined_names)
    _change(visitor, assignment_id, lambda stored, _: stored.merged(added))
    return _back(visitor, assignment_id)


def _change(visitor: Visitor, assignment_id: str, change: Change) -> Corrections:
    """The form names the round that was on the screen, as a later one may have arrived since."""
    with store().reading() as session:
        assignment = visitor.assignment(session, assignment_id)
    round = request.form["round"] or None if "round" in request.form else STANDING
    return change_corrections(store(), assignment, change, round).corrections


def _require_same_scale(stored: Corrections, review_set: ReviewSet, shown: Scale) -> None:
    scale = stored.instructor_scale or review_set.instructor_scale
    if scale and not isclose(scale.high, shown.high, rel_tol=1e-4):
        problem = f"Marks are now out of {scale.high:g}, so this was not saved."
        raise ConflictError(problem, fix="Reload the page.", code="scale_changed")


def _require_same_mark(stored: Corrections, author: str) -> None:
    theirs = mark_fields(stored, author)
    if theirs["was"] != request.form.get("was", ""):
        change = f"set this mark to {theirs['mark']}" if theirs["mark"] else "removed this mark"
        raise Problem(
            409, "mark_changed", f"Someone else has {change}.", fix="Yours was not saved.", theirs=theirs
        )


def _is_marked_in_export(review_set: ReviewSet, author: str) -> bool:
    marked = {
        id
        for id, mark in zip(review_set.authors, review_set.instructor_grades, strict=True)
        if not np.isnan(mark)
    }
    return author in {*marked, *review_set.team_marks, *review_set.held_marks}


def _back(visitor: Visitor, assignment_id: str) -> Response:
    return see_other(
        visitor.url("reports.show", assignment_id=assignment_id, round=request.args.get("round"))
    )
