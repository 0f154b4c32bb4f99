"""The instructor's page: the whole report in one file."""

from datetime import datetime
from functools import partial

from markupsafe import Markup

from schemas.report.document import Report
from service.pages import overview
from service.pages.criteria_table import correlated, criteria_columns, score_bars, with_more_reviews
from service.pages.layout import NO_SLOTS, NO_TOOLBAR, Slots, page_templates
from service.pages.people import concerned_by, directory_of, web_address
from service.pages.plots import scatter, share_bars
from service.pages.ranking_table import ANSWER_CODES, leaders_of, ranking_columns
from service.pages.reviewer_table import reviewer_listing, self_assessments
from service.pages.student_table import student_listing


def render_instructor_page(
    report: Report,
    toolbar: Markup = NO_TOOLBAR,
    *,
    slots: Slots = NO_SLOTS,
    made_at: datetime | None = None,
    newer_exists: bool = False,
) -> str:
    """`toolbar` is the caller's own forms and links, shown above the report."""
    directory, ranked = directory_of(report), overview.is_ranking(report)
    leaders = leaders_of(report)
    pairs = self_assessments(report)
    return (
        page_templates()
        .get_template("instructor.html")
        .render(
            report=report,
            toolbar=toolbar,
            slots=slots,
            made_at=made_at,
            newer_exists=newer_exists,
            overview=overview,
            ranked=ranked,
            directory=directory,
            concerned_by=partial(concerned_by, directory=directory),
            students=student_listing(report, directory, slots.values),
            web_address=web_address,
            share_bars=share_bars,
            with_more_reviews=with_more_reviews(report),
            reviewers=reviewer_listing(report, directory),
            itemised=overview.itemised_criteria(report),
            criteria_columns=criteria_columns(report),
            score_bars=score_bars,
            correlated=correlated(report),
            self_plot=scatter(pairs, lowest_is_best=ranked),
            self_assessed=len(pairs),
            self_above=sum(own < peers if ranked else own > peers for peers, own in pairs),
            leaders=leaders,
            ranking_columns=ranking_columns(leaders),
            ranking_answers=[finding for finding in report["findings"] if finding["code"] in ANSWER_CODES],
        )
    )
