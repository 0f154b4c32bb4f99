"""The course's page: the term in one file."""

from collections.abc import Sequence
from datetime import datetime

from markupsafe import Markup

from service.pages import wording
from service.pages.columns import Cell, Column, filled, values_of
from service.pages.layout import NO_SLOTS, NO_TOOLBAR, Slots, page_templates
from service.pages.listing import Listing, Part, table_part
from service.pages.people import Entry, Mention, distinct_names, search_terms
from service.pages.plots import Axis, IntervalPlot, interval_plot, line_points
from service.pages.reviewer_table import (
    FLAG_LABELS,
    flag_facts,
    flag_tags,
    flagged_first,
    reviewer_columns,
)
from service.pages.student_table import STATUS_LABELS
from worker.analysis.course.students import FEWEST_FOR_A_TREND

_TREND_TAGS = {"improving": ("info", "Improving"), "slipping": ("warning", "Slipping")}


def assignment_names(view: Entry) -> dict[str | None, str]:
    """By id, and all different."""
    named = distinct_names(
        {"id": each["assignment"] or "", "name": each["title"] or each["assignment"] or "Peer review"}
        for each in view["assignments"]
    )
    return {each["assignment"]: named[each["assignment"] or ""] for each in view["assignments"]}


def render_course_page(
    view: Entry,
    toolbar: Markup = NO_TOOLBAR,
    *,
    slots: Slots = NO_SLOTS,
    made_at: datetime | None = None,
    title: str | None = None,
) -> str:
    """`view` is from `course_view`."""
    titles, names = assignment_names(view), distinct_names([*view["reviewers"], *view["students"]])
    students, reviewers = (
        {each["id"]: Mention(names[each["id"]], f"{kind}-{index}") for index, each in enumerate(view[kind])}
        for kind in ("students", "reviewers")
    )
    gains = [(titles[each["assignment"]], gain) for each in view["assignments"] for gain in each["gains"]]
    by_change = sorted(
        (student for student in view["students"] if student["change"]),
        key=lambda student: -abs(student["change"]["mean"]),
    )
    template = page_templates().get_template("course.html")
    return template.render(
        view=view,
        toolbar=toolbar,
        slots=slots,
        made_at=made_at,
        course=title or view["course"],
        titles=titles,
        fewest_for_a_trend=FEWEST_FOR_A_TREND,
        has_trends=bool(by_change),
        trends={
            label: [students[each["id"]] for each in by_change if each["trend"] == trend]
            for trend, (_, label) in _TREND_TAGS.items()
        },
        habits={
            label: [
                reviewers[each["id"]]
                for each in view["reviewers"]
                if code in values_of(each["habits"], "code")
            ]
            for code, label in FLAG_LABELS.items()
        },
        assignment_columns=_assignment_columns(view["assignments"]),
        gains=gains,
        gain_columns=_gain_columns([gain for _, gain in gains]),
        students=_student_listing(view, titles, students),
        reviewers=_reviewer_listing(view, titles, reviewers),
    )


def _assignment_columns(assignments: Sequence[Entry]) -> list[Column]:
    spreads = [
        dict(zip(("low", "mean", "high"), each["quartiles"], strict=True)) if each["quartiles"] else None
        for each in assignments
    ]
    plot = IntervalPlot(Axis.around([0, 100]), spreads, [None] * len(spreads))
    return filled(
        Column("Median (%)", spreads, "The final grade, with the middle half of the class.", 1, plot=plot),
        Column("Graded", values_of(assignments, "graded"), "The students with a grade.", as_given=True),
    )


def _gain_columns(gains: Sequence[Entry]) -> list[Column]:
    estimates = values_of(gains, "gain")
    improved = [
        Cell(each["improved"], f"{each['improved']:,} of {each['submissions']:,}") if each["gain"] else None
        for each in gains
    ]
    return filled(
        Column("Gain", estimates, signed=True, plot=interval_plot(estimates, [0.0] * len(gains))),
        Column("Scored higher", improved, minor=True),
    )


def _student_listing(view: Entry, titles: dict[str | None, str], mentions: dict[str, Mention]) -> Listing:
    def standing(student: Entry) -> tuple[float, ...]:
        means = (student["mean_final_percent"], student["mean_percentile"])
        return tuple(float("inf") if mean is None else -mean for mean in means)

    students = sorted(view["students"], key=standing)
    by_student = values_of(students, "results")
    results = [result for own in by_student for result in own]
    counted = [each["assignment"] for each in view["assignments"] if each["converged"]]
    percentiles = ({result["assignment"]: result["percentile"] for result in own} for own in by_student)
    lines = [line_points([own.get(key) for key in counted]) for own in percentiles]
    graded = [sum(result["final_percent"] is not None for result in own) for own in by_student]
    most = sum(each["graded"] > 0 for each in view["assignments"])
    columns = filled(
        Column(
            "Mean grade (%)",
            values_of(students, "mean_final_percent"),
            "The mean of their final grades. An assignment without a grade is left out, not counted as zero.",
            decimals=1,
        ),
        Column(
            "Percentile",
            values_of(students, "mean_percentile"),
            "The share of the class whose work had a lower grade, on average.",
            decimals=0,
            minor=any(graded),
            lines=lines if len(counted) > 1 else None,
        ),
        Column(
            "Change",
            values_of(students, "change"),
            "In percentile, from their first assignment to their last, along a straight line through all.",
            decimals=0,
            signed=True,
            minor=True,
        ),
        Column(
            "Graded",
            [Cell(count, f"{count} of {most}") for count in graded if most],
            "The assignments in which they have a grade.",
            minor=True,
        ),
    )
    details = filled(
        Column("Assignment", [titles[result["assignment"]] for result in results]),
        Column("Grade (%)", values_of(results, "final_percent"), decimals=1),
        Column("Percentile", values_of(results, "percentile"), decimals=0),
        Column("Gain over the drafts", values_of(results, "gain"), decimals=1, signed=True),
        Column("Team", [result["team"] or "" for result in results]),
        Column("Note", [STATUS_LABELS.get(result["status"], "") for result in results]),
    )
    facts = filled(*_identity(students), *(column for column in columns if column.minor))
    return Listing(
        "student",
        values_of(students, "id"),
        [mentions[student["id"]] for student in students],
        [search_terms(student) for student in students],
        [[_TREND_TAGS[each["trend"]]] if each["trend"] in _TREND_TAGS else [] for each in students],
        columns,
        [Part("facts", "", facts), table_part("Each assignment", details, by_student)],
    )


def _identity(people: Sequence[Entry]) -> list[Column]:
    return [Column("Id", values_of(people, "id")), Column("Email", values_of(people, "email"))]


def _reviewer_listing(view: Entry, titles: dict[str | None, str], mentions: dict[str, Mention]) -> Listing:
    reviewers = flagged_first(view["reviewers"], "habits")
    habits, by_reviewer = values_of(reviewers, "habits"), values_of(reviewers, "results")
    results = [result for own in by_reviewer for result in own]
    unit, decimals = "Percent of the rubric's range", wording.decimals_for(100)
    details = filled(
        Column("Assignment", [titles[result["assignment"]] for result in results]),
        *reviewer_columns(results, unit, decimals, plotted=False),
        Column("Flags", [", ".join(FLAG_LABELS[code] for code in result["flags"]) for result in results]),
    )
    return Listing(
        "reviewer",
        values_of(reviewers, "id"),
        [mentions[reviewer["id"]] for reviewer in reviewers],
        [search_terms(reviewer) for reviewer in reviewers],
        [flag_tags(each) for each in habits],
        reviewer_columns(reviewers, unit, decimals),
        [
            Part("facts", "", filled(*flag_facts(habits, mentions), *_identity(reviewers))),
            table_part("Each assignment", details, by_reviewer),
        ],
    )
