"""One student's own page.

The template is given only what this module picks out, never the report, so it cannot name anyone else.
"""

from datetime import datetime
from statistics import fmean, quantiles
from typing import NamedTuple

from markupsafe import Markup

from schemas.report.document import Report
from service.pages import overview
from service.pages.layout import NO_SLOTS, NO_TOOLBAR, Slots, page_templates
from service.pages.people import Entry, name_of
from service.pages.plots import Axis

# In a smaller class the average, or one's place, tells too much about the others.
SMALLEST_CLASS_FOR_AVERAGE = 5
SMALLEST_CLASS_FOR_SPREAD = 10
# A page that a whole team reads shows the members' self-ratings only as an average of this many.
FEWEST_POOLED_SELF_RATINGS = 3

_Summary = tuple[float | None, tuple[float, float] | None]


class Result(NamedTuple):
    label: str
    axis: Axis
    decimals: int
    estimate: Entry | None
    own: float | None
    class_mean: float | None
    middle_half: tuple[float, float] | None


def _readers(report: Report) -> dict[str, tuple[Entry, Entry]]:
    """By id, each person or team with the author entry that holds their result."""
    students = report["students"]
    teams = [(team, team) for team in students if team["members"]]
    members = [(member, team) for team in students for member in team["members"]]
    individuals = [(student, student) for student in students if not student["members"]]
    # People come last: where teams and people are both numbered, student 1 must not get team 1's page.
    return {reader["id"]: (reader, student) for reader, student in teams + members + individuals}


def find_student(report: Report, student_id: str) -> Entry | None:
    """The author entry of a student, a team or a team's member."""
    found = _readers(report).get(student_id)
    return found[1] if found else None


def render_student_page(
    report: Report,
    student_id: str,
    toolbar: Markup = NO_TOOLBAR,
    *,
    slots: Slots = NO_SLOTS,
    made_at: datetime | None = None,
    newer_exists: bool = False,
    show_grade: bool = False,
) -> str:
    """Raises KeyError unless `student_id` is an author or a member of a team."""
    return StudentPages(report, made_at=made_at, newer_exists=newer_exists, show_grade=show_grade).render(
        student_id, toolbar, slots
    )


class StudentPages:
    """The pages of one report, with what they share worked out once."""

    def __init__(
        self,
        report: Report,
        *,
        made_at: datetime | None = None,
        newer_exists: bool = False,
        show_grade: bool = False,
    ) -> None:
        self._report = report
        self._dating = {"made_at": made_at, "newer_exists": newer_exists}
        self._show_grade = show_grade
        self._readers = _readers(report)
        self._reviewers = {reviewer["id"]: reviewer for reviewer in report["reviewers"]}
        judged = [student for student in report["students"] if student["proficiency"]]
        self._class_size = len(judged)
        self._class_totals = _class_summary([student["proficiency"] for student in judged])
        self._class_scores = {
            entry["id"]: _class_summary([(student["criteria"] or {}).get(entry["id"]) for student in judged])
            for entry in report["rubric"]
        }

    @property
    def readers(self) -> list[str]:
        """Everyone who gets a page: each member of a team, and each other author."""
        return [key for key, (reader, _) in self._readers.items() if not reader.get("members")]

    def render(self, student_id: str, toolbar: Markup = NO_TOOLBAR, slots: Slots = NO_SLOTS) -> str:
        report = self._report
        reader, student = self._readers[student_id]
        ranked = overview.is_ranking(report)
        comparable = self._class_size >= SMALLEST_CLASS_FOR_AVERAGE
        template = page_templates().get_template("student.html")
        return template.render(
            self._dating,
            toolbar=toolbar,
            slots=slots,
            title=overview.title_of(report),
            context=overview.context_of(report),
            name=name_of(reader),
            team=None if reader is student else name_of(student),
            converged=report["fit"]["converged"],
            level=report["interval_level"],
            status=student["status"],
            judged=bool(student["proficiency"]),
            ranked=ranked,
            comparable=comparable,
            results=[] if ranked else self._results(student, _own_reviews(reader, student)),
            rank=student["rank"] if ranked and comparable else None,
            rank_axis=Axis.around([1, self._class_size], least_step=1),
            class_size=self._class_size,
            own_place=None if student["members"] else student["self_rank"],
            self_bias=self._reviewers.get(student_id, {}).get("self_bias"),
        )

    def _results(self, student: Entry, own: list[Entry]) -> list[Result]:
        """The total, then each criterion."""

        def result(
            scale: Entry, estimate: Entry | None, scores: list[float | None], peers: _Summary
        ) -> Result:
            given = [score for score in scores if score is not None]
            enough = given and (len(own) == 1 or len(given) >= FEWEST_POOLED_SELF_RATINGS)
            axis = Axis.around([scale["low"], scale["high"]])
            decimals = overview.scale_decimals(scale)
            label = name_of(scale) if "id" in scale else "Total"
            return Result(label, axis, decimals, estimate, fmean(given) if enough else None, *peers)

        totals = [review["total"] for review in own]
        results = [result(self._report["total_scale"], student["proficiency"], totals, self._class_totals)]
        for entry in overview.itemised_criteria(self._report):
            estimate = (student["criteria"] or {}).get(entry["id"])
            scores = [review["scores"].get(entry["id"]) for review in own]
            results.append(result(entry, estimate, scores, self._class_scores[entry["id"]]))
        return results


def _class_summary(estimates: list[Entry | None]) -> _Summary:
    """The class's mean and middle half, each only where the class is large enough to hide its members."""
    means = [estimate["mean"] for estimate in estimates if estimate]
    if len(means) < SMALLEST_CLASS_FOR_AVERAGE:
        return None, None
    lower, _, upper = quantiles(means)
    return fmean(means), (lower, upper) if len(means) >= SMALLEST_CLASS_FOR_SPREAD else None


def _own_reviews(reader: Entry, student: Entry) -> list[Entry]:
    """The reader's self-rating or, on a team's shared page, enough of its members' to hide each one's."""
    reviews: list[Entry] = student["self_reviews"]
    personal = [review for review in reviews if review["reviewer"] == reader["id"]]
    if personal or reader is not student:
        return personal
    alone = len(reviews) == 1 and not student["members"]
    return reviews if alone or len(reviews) >= FEWEST_POOLED_SELF_RATINGS else []
