"""Expiring links to one page, and the pages that they open."""

from typing import Any

from flask import Response

from schemas.api.links import LinkListSchema, LinkRequestSchema, LinkSchema
from service.api.analyses import ANALYSIS, own_analysis
from service.api.reports import TEXT
from service.pages.instructor import render_instructor_page
from service.pages.layout import page_templates
from service.web.access import open_route, requires_key
from service.web.blueprint import Blueprint
from service.web.context import public_url, store
from service.web.page_links import dating, link_to_page
from service.web.responses import html_page, student_page
from worker.analysis.final_grades import with_final_grades
from worker.store.analyses import get_analysis, load_report
from worker.store.errors import NotFoundError
from worker.store.links import list_links, resolve_link, revoke_link
from worker.store.tables import Analysis, Assignment
from worker.store.workspace import released_grades

blueprint = Blueprint("links", __name__, description="Give someone one page of one report, for a time.")


@blueprint.post(f"{ANALYSIS}/links")
@requires_key(checks_course=True)
@blueprint.arguments(LinkRequestSchema, required=False)
@blueprint.response(201, LinkSchema)
def create_link(asked: dict[str, Any], analysis_id: str) -> dict[str, Any]:
    """Issue a link to the instructor's page, or to one student's."""
    with store().reading() as session:
        analysis = own_analysis(session, analysis_id)
    return link_to_page(store(), analysis, public_url(), **asked)


@blueprint.get(f"{ANALYSIS}/links")
@requires_key(checks_course=True)
@blueprint.response(200, LinkListSchema)
def show_links(analysis_id: str) -> dict[str, Any]:
    """List the links that open this report, without their addresses."""
    with store().reading() as session:
        links = list_links(session, Analysis.id == own_analysis(session, analysis_id).id)
    return {
        "links": [
            {"id": each.id, "student": each.student_id, "expires_at": each.expires_at} for each in links
        ]
    }


@blueprint.delete(f"{ANALYSIS}/links/<opaque:link_id>")
@requires_key(checks_course=True)
@blueprint.response(204)
def delete_link(analysis_id: str, link_id: str) -> None:
    """Revoke a link before it expires."""
    with store().writing() as session:
        revoke_link(session, own_analysis(session, analysis_id), link_id)


@blueprint.get("/pages/<opaque:token>")
@open_route
@blueprint.response(200, TEXT, content_type="text/html")
@blueprint.alt_response(
    404, schema=TEXT, content_type="text/html", description="Expired, revoked or unknown."
)
def open_link(token: str) -> Response:
    """Open the page of a link. Its token is the credential."""
    with store().reading() as session:
        try:
            link = resolve_link(session, token)
        except NotFoundError:
            return html_page(page_templates(__package__).get_template("expired_link.html").render(), 404)
        analysis = get_analysis(session, link.tenant_id, link.analysis_id)
        report, dated = load_report(session, analysis), dating(session, analysis)
        assignment = analysis.assignment_id and session.get(Assignment, analysis.assignment_id)
        settings = released_grades(session, analysis.id)
    if assignment and assignment.title:
        report["title"] = assignment.title
    if link.student_id is None:
        return html_page(render_instructor_page(report, **dated))
    if settings:
        report = with_final_grades(report, **settings)
    return student_page(report, link.student_id, show_grade=settings is not None, **dated)
