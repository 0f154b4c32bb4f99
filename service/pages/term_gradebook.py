"""The term's gradebook: a column for each assignment's final grade."""

from collections.abc import Mapping, Sequence

from schemas.report.document import Report
from service.pages.course import assignment_names
from service.pages.gradebook import GRADE_DECIMALS, NoGradebookError, no_grades_error, require_gradebook
from service.pages.lms_files import GradeColumn, Identity, lms_csv, lms_identity
from service.pages.people import Entry, people_of
from service.pages.tables import PERSON, lines_csv
from service.pages.wording import rounded
from worker.analysis.course import course_view
from worker.analysis.course.drafts import counted_rounds
from worker.analysis.course.people import term_ids


def term_gradebook_csv(reports: Sequence[Report], layout: str = "peerlens") -> bytes:
    """`reports` are as for `course_view`. Raises NoGradebookError."""
    view, counted = course_view(reports), [rounds[-1] for rounds in counted_rounds(reports)]
    titles = assignment_names(view)
    for report in counted:
        try:
            require_gradebook(report)
        except NoGradebookError as error:
            error.problem = f"In {titles[report['assignment']]}: {error.problem}"
            raise
    maxima = {report["gradebook"]["out_of"] for report in counted}
    out_of = (maxima.pop() if len(maxima) == 1 else None) or 100.0
    decimals = GRADE_DECIMALS if out_of >= 10 else 2 * GRADE_DECIMALS

    def points(percent: float | None) -> float | None:
        return None if percent is None else rounded(percent * out_of / 100, decimals)

    columns: dict[str | None, dict[str, float]] = {key: {} for key in titles}
    for student in view["students"]:
        for result in student["results"]:
            if (grade := points(result["final_percent"])) is not None:
                columns[result["assignment"]][student["id"]] = grade
    first_ids = term_ids(reports)
    if layout != "peerlens":
        # The LMS adds its columns up, so the mean would count twice there.
        graded = [GradeColumn(titles[key], out_of, grades) for key, grades in columns.items() if grades]
        if not graded:
            raise no_grades_error()
        return lms_csv(layout, _identities(counted, layout, first_ids), graded)
    people = _people(counted, first_ids)
    lines: list[list[object]] = [[*PERSON, *titles.values(), "mean", "graded", "out_of", "trend"]]
    for student in view["students"]:
        own = [grades.get(student["id"]) for grades in columns.values()]
        summary = [
            points(student["mean_final_percent"]),
            len(own) - own.count(None),
            out_of,
            student["trend"],
        ]
        lines.append([*map(people[student["id"]].get, PERSON), *own, *summary])
    return lines_csv(lines)


def _people(reports: Sequence[Report], first_ids: Mapping[str, str]) -> Mapping[str, Entry]:
    """What any report knows of each, as some exports come with a roster and some without."""
    people: dict[str, dict[str, object]] = {}
    for report in reports:
        for person, _ in people_of(report):
            id_ = first_ids.get(person["id"], person["id"])
            known = {key: value for key in PERSON if (value := person.get(key))}
            people.setdefault(id_, {}).update(known, id=id_)
    return people


def _identities(reports: Sequence[Report], layout: str, first_ids: Mapping[str, str]) -> list[Identity]:
    """For each student, the one that gives the LMS the most to go by."""
    found = (lms_identity(person, report, layout) for report in reports for person, _ in people_of(report))
    found = (each._replace(id=first_ids.get(each.id, each.id)) for each in found)
    fullest = {each.id: each for each in sorted(found, key=lambda each: sum(map(bool, each)))}
    return [fullest[key] for key in sorted(fullest)]
