"""One student's own page.

The template is given only what this module picks out, never the report, so it cannot name anyone else.
"""

from datetime import datetime
from statistics import fmean, quantiles
from typing import NamedTuple

from markupsafe import Markup

from schemas.report.document import Report
from service.pages import overview
from service.pages.arithmetic import final_grades, final_steps, has_own_final_grade, steps_without_reviews
from service.pages.gradebook import gradebook_maximum, is_withheld
from service.pages.layout import NO_SLOTS, NO_TOOLBAR, Slots, page_templates
from service.pages.people import Entry, name_of
from service.pages.plots import Axis
from service.pages.wording import rounded
from worker.analysis.final_grades import ClassReviewing, GradeRange, grade_range

# In a smaller class the average, or one's place, tells too much about the others.
SMALLEST_CLASS_FOR_AVERAGE = 5
SMALLEST_CLASS_FOR_SPREAD = 10
# Where the reader can tell who gave some ratings, they are shown only as an average of this many.
FEWEST_POOLED = 3
_FURTHEST_FROM_GRADE = 0.05  # of the scale: a peers' total beyond it would read as a second grade
_LEAST_DIFFERENCE = 0.03  # of the scale, for one criterion to be called stronger than another

_Summary = tuple[float | None, tuple[float, float] | None]


class Result(NamedTuple):
    label: str
    axis: Axis
    decimals: int
    estimate: Entry | None
    own: float | None
    class_mean: float | None
    middle_half: tuple[float, float] | None
    given: float | None = None  # the plain mean of the peers' scores, as a share of the scale; never shown
    is_capped: bool = False  # the estimate only says "this or less"

    @property
    def share(self) -> float:
        return self.axis.at(self.estimate["mean"]) / 100 if self.estimate else 0.0

    @property
    def own_gap(self) -> float:
        """How far the self-rating lies outside the peers' range, as a share of the scale."""
        if self.own is None or not self.estimate:
            return 0.0
        low, high = (rounded(self.estimate[end], self.decimals) for end in ("low", "high"))
        return (self.own - min(max(self.own, low), high)) / (self.axis.high - self.axis.low)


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
        self._reviewing = ClassReviewing(report)
        self._class_quality, _ = _class_summary([each["review_quality"] for each in report["reviewers"]])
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
        # In a team or a tiny class everyone knows who the reviewers are, so only their number hides them.
        is_close = bool(student["team"]) or self._class_size <= FEWEST_POOLED
        is_exposed = is_close and student["review_count"] < FEWEST_POOLED
        has_results = student["proficiency"] and not (ranked or is_exposed)
        results = self._results(student, _own_reviews(reader, student)) if has_results else []
        shown: list[Result | None] = [_capped(each) if is_close else each for each in results]
        total, *criteria = shown or [None]
        template = page_templates().get_template("student.html")
        return template.render(
            self._dating,
            toolbar=toolbar,
            slots=slots,
            title=overview.title_of(report),
            context=overview.context_of(report),
            name=name_of(reader),
            team=None if reader is student else name_of(student),
            among_teammates=bool(student["team"]),
            converged=report["fit"]["converged"],
            level=report["interval_level"],
            status=student["status"],
            judged=bool(student["proficiency"]),
            ranked=ranked,
            comparable=comparable,
            is_exposed=is_exposed,
            grade=self._grade(reader, student, is_exposed) if self._show_grade else None,
            total=total,
            shows_total=total and _agrees_with_grade(total, student["grade"], grade_range(report)),
            criteria=criteria,
            extremes=_strongest_and_weakest([each for each in criteria if each and each.estimate]),
            rank=student["rank"] if ranked and comparable else None,
            rank_axis=Axis.around([1, self._class_size], least_step=1),
            class_size=self._class_size,
            own_place=None if student["members"] else student["self_rank"],
            reviewing=None if reader.get("members") else self._own_reviewing(student_id, is_close),
        )

    def _grade(self, reader: Entry, student: Entry, is_exposed: bool) -> Entry | None:
        """As the gradebook has it, and none where the gradebook has none."""
        report = self._report
        # A team's shared page has the work's grade alone: its members' final grades are their own.
        has_final = has_own_final_grade(report) and not reader.get("members")
        (grade,) = final_grades(report, [reader]) if has_final else [student["grade"]]
        if not grade or report["questions"] or is_withheld(report, student):
            return None
        explains = not is_exposed and student["grade_source"] != "instructor"
        tables = {
            "The grade for the work": steps_without_reviews(report, [student]) if explains else [],
            "The final grade": final_steps(report, [(reader, student)], self._reviewing) if has_final else [],
        }
        return {
            "points": grade["mean"],
            "out_of": gradebook_maximum(report)
            if has_final
            else report["grading"] and report["grading"]["high"],
            "source": student["grade_source"],
            "steps": {
                caption: [(step.title, step.cell(0).text) for step in steps]
                for caption, steps in tables.items()
                if len(steps) > 1
            },
        }

    def _own_reviewing(self, student_id: str, is_close: bool) -> Entry | None:
        reviewing = self._reviewing.of(student_id)
        reviewer: Entry = self._reviewers.get(student_id, {})
        if reviewing is None:
            return None
        # These compare the reader with the other reviewers of the same work, and so tell of them.
        judged = {} if is_close else reviewer
        return {
            "done": reviewing.done,
            "expected": reviewing.expected,
            "quality": judged.get("review_quality"),
            "class_quality": self._class_quality,
            "leniency": judged.get("leniency"),
            "helpfulness": judged.get("helpfulness")
            if judged.get("reviews_done", 0) >= FEWEST_POOLED
            else None,
            "self_bias": judged.get("self_bias"),
        }

    def _results(self, student: Entry, own: list[Entry]) -> list[Result]:
        """The total, then each criterion."""

        def result(
            scale: Entry, estimate: Entry | None, scores: list[float | None], peers: _Summary
        ) -> Result:
            given = [score for score in scores if score is not None]
            enough = given and (len(own) == 1 or len(given) >= FEWEST_POOLED)
            axis = Axis.around([scale["low"], scale["high"]])
            decimals = overview.scale_decimals(scale)
            label = name_of(scale) if "id" in scale else "Total"
            return Result(label, axis, decimals, estimate, fmean(given) if enough else None, *peers)

        totals = [review["total"] for review in own]
        total_scale: Entry = self._report["total_scale"] or {}
        results = [result(total_scale, student["proficiency"], totals, self._class_totals)]
        for entry in overview.itemised_criteria(self._report):
            estimate = (student["criteria"] or {}).get(entry["id"])
            scores = [review["scores"].get(entry["id"]) for review in own]
            found = result(entry, estimate, scores, self._class_scores[entry["id"]])
            given = [
                each["scores"][entry["id"]]
                for each in student["reviews"]
                if each["scores"].get(entry["id"]) is not None
            ]
            results.append(found._replace(given=found.axis.at(fmean(given)) / 100 if given else None))
        return results


def _capped(result: Result) -> Result:
    """A very low average would show that every reviewer scored low. At the cap, one may have scored top."""
    bottom = result.axis.low
    cap = bottom + (result.axis.high - bottom) / FEWEST_POOLED
    if not result.estimate or result.estimate["mean"] >= cap:
        return result
    return result._replace(estimate={"low": bottom, "mean": cap, "high": cap}, given=0.0, is_capped=True)


def _agrees_with_grade(total: Result, grade: Entry | None, scale: GradeRange | None) -> bool:
    """As percentages, which is how a student would compare them."""
    if not (grade and scale and total.estimate):
        return True
    share = GradeRange(min(total.axis.low, 0), total.axis.high).share(total.estimate["mean"])
    return abs(scale.share(grade["mean"]) - share) <= _FURTHEST_FROM_GRADE


def _strongest_and_weakest(criteria: list[Result]) -> tuple[Result, Result] | None:
    if not criteria:
        return None
    weakest, strongest = (pick(criteria, key=lambda each: each.share) for pick in (min, max))
    # The estimates also draw on the class, which alone must not tell two criteria apart.
    gaps = (strongest.share - weakest.share, (strongest.given or 0) - (weakest.given or 0))
    return (strongest, weakest) if gaps[0] >= _LEAST_DIFFERENCE and gaps[1] > 0 else None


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
    return reviews if alone or len(reviews) >= FEWEST_POOLED else []
