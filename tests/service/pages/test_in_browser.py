import copy
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from service.pages.course import render_course_page
from service.pages.instructor import render_instructor_page
from service.pages.layout import Slots, content_security_policy, page_templates
from service.pages.overview import other_findings
from service.pages.student import render_student_page
from tests.service.pages.classes import HOSTILE_LABEL, HOSTILE_NAMES, changed, enlarged, entry
from tests.simulation.term import term_of
from worker.analysis.course import course_view

CONTRAST = Path(__file__).with_name("contrast.js").read_text()
PHONE = {"viewport": {"width": 320, "height": 640}}
ROWS = "#students .listing > .scroll > table > tbody > tr[id]"
SLOTS = Slots(
    reading=lambda student: Markup("{}").format(student["id"]),
    student=Markup('<label>Mark <span data-fill="name"></span><input data-fill="mark"></label>'),
    review=Markup('<button data-fill="reviewer">Exclude</button>'),
    values={"s20": {"mark": "18/20"}},
)


@pytest.fixture
def page(open_page, rating_report):
    return open_page(render_instructor_page(rating_report))


def names(page):
    return page.locator(f"{ROWS}:visible bdi").all_text_contents()


def search(page, text):
    page.get_by_label("Search students").fill(text)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    for listing in page.locator(".listing").all():
        listing.locator(".expand").first.click()


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")


def test_every_page_is_legible_and_fits_a_phone(open_page, any_report):
    instructor = open_page(render_instructor_page(any_report), **PHONE)
    unfold(instructor)
    student = open_page(
        render_student_page(any_report, any_report["students"][0]["id"], show_grade=True), **PHONE
    )
    for page in (instructor, student):
        ratio, text = page.evaluate(CONTRAST)
        assert 4.5 <= ratio < 21, text
        assert overflow(page) == 0


def test_the_courses_page_fits_a_phone_and_leads_from_a_trend_to_its_student(open_page):
    grades = np.random.default_rng(0).normal(60, 2, (4, 30)) + np.arange(30)
    grades[:, 0] = [50, 70, 80, 95]
    term = term_of(grades)
    page = open_page(render_course_page(course_view([term[0] | {"round": "1"}, *term])), **PHONE)
    page.locator("#findings p", has_text="Improving").get_by_role("link", name="s000").click()
    expect(page.locator(".details tbody td:nth-child(2)")).to_have_text(["50.0", "70.0", "80.0", "95.0"])
    expect(page.locator("#students-0 polyline")).to_have_attribute("points", re.compile("^0,100 .* 100,0$"))
    expect(page.locator("#drafts .plot circle").last).to_be_visible()
    assert (page.evaluate(CONTRAST)[0] >= 4.5, overflow(page)) == (True, 0)


def test_the_students_table_needs_no_sideways_scrolling_on_a_phone(open_page, rating_report):
    page = open_page(render_instructor_page(rating_report), viewport={"width": 360, "height": 640})
    unfold(page)
    assert (
        page.locator("#students .listing > .scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0
    )


def test_an_unconverged_fit_is_announced_above_everything_and_in_print(open_page, rating_report):
    page = open_page(render_instructor_page(changed(rating_report, converged=False)))
    assert page.title().startswith("Not converged")
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        expect(page.get_by_role("alert")).to_be_in_viewport()
        assert page.evaluate(CONTRAST)[0] >= 4.5
    assert "not converged" in page.locator("#students h2").evaluate(
        "h => getComputedStyle(h, '::after').content"
    )


def test_hostile_names_stay_text_in_rows_and_details(page):
    for key, name in HOSTILE_NAMES.items():
        search(page, key)
        assert names(page) == [name]
        page.locator(f"{ROWS}:visible .expand").click()
        expect(page.locator("#students .details:visible")).to_contain_text(HOSTILE_LABEL)
    assert page.locator("img, i, b").count() == 0
    assert page.title() == "Peer review of <b>Essay</b> · Peerlens"


@pytest.mark.parametrize("kind", ["rating", "ranking", "teammates"])
def test_the_script_writes_every_row_as_the_server_does(open_page, request, kind):
    html = render_instructor_page(request.getfixturevalue(f"{kind}_report"))
    written, scripted = open_page(html, java_script_enabled=False), open_page(html)
    scripted.evaluate("dispatchEvent(new Event('beforeprint'))")
    rows = ".listing > .scroll > table > tbody > tr"
    texts = [
        ["".join(text.split()) for text in page.locator(rows).all_text_contents()]
        for page in (written, scripted)
    ]
    assert texts[0] == texts[1] != []


def test_a_name_is_found_as_a_plain_keyboard_types_it(open_page, rating_report):
    as_typed = {
        "Seán O\N{RIGHT SINGLE QUOTATION MARK}Brien": "O'Brien",
        "Ana D'Arcy": "darcy",
        "Łukasz Żółć": "Lukasz zolc",
        "Søren Đặng Weiß": "soren dang weiss",
        "Işıl Kæmpe-Ørn": "isil kaempe",  # noqa: RUF001
        "Иван 王": "иван",
    }
    report = copy.deepcopy(rating_report)
    for student, name in zip(report["students"], as_typed, strict=False):
        student["name"] = name
    page = open_page(render_instructor_page(report))
    for name, typed in as_typed.items():
        search(page, typed)
        assert names(page) == [name]


def test_namesakes_look_different_and_a_reviewer_is_found_by_email(open_page, tiny_report):
    report = copy.deepcopy(tiny_report)
    for key in ("s1", "s2"):
        entry(report, "students", key).update(name="Wei Li", email=f"w.li.{key}@x.edu")
        entry(report, "reviewers", key).update(name="Wei Li")
    page = open_page(render_instructor_page(report))
    assert {"Wei Li (w.li.s1@x.edu)", "Wei Li (w.li.s2@x.edu)"} < set(names(page))
    entry(report, "students", "s3")["email"] = "third@x.edu"
    page = open_page(render_instructor_page(report))
    page.get_by_label("Search reviewers").fill("third@x.edu")
    expect(page.locator("#reviewers .expand")).to_have_text(["s3"])


def test_turning_the_page_goes_to_its_first_row(page):
    page.locator("#students").get_by_role("button", name="Next").click()
    first = page.locator(f"{ROWS} .expand").first
    expect(first).to_be_focused()
    expect(first).to_be_in_viewport()


def test_every_page_is_dated_in_the_readers_own_time_and_tells_of_a_newer_report(open_page, tiny_report):
    dating = {"made_at": datetime(2026, 3, 1, 23, 30, tzinfo=UTC)}
    for html, is_old in (
        (render_instructor_page(tiny_report, **dating, newer_exists=True), True),
        (render_student_page(tiny_report, "s1", **dating, newer_exists=True), True),
        (render_course_page(course_view([tiny_report]), **dating), False),
    ):
        page = open_page(html, timezone_id="Asia/Tokyo", locale="en-GB")
        expect(page.locator("time")).to_have_text(re.compile("^2 Mar 2026, 0?8:30 "))
        expect(page.get_by_text("A newer report exists")).to_have_count(int(is_old))


def test_no_table_of_reviews_is_cut_off_on_a_desktop_a_phone_or_paper(open_page, rating_report):
    report = copy.deepcopy(rating_report)
    extra = [f"extra{number}" for number in range(9)]
    report["rubric"] += [
        report["rubric"][1] | {"id": key, "label": "Organisation of the argumentation"} for key in extra
    ]
    for student in report["students"]:
        for scores in (*(review["scores"] for review in student["reviews"]), student["criteria"] or {}):
            scores.update(dict.fromkeys(extra, scores.get("c1")))
    page = open_page(render_instructor_page(report, slots=SLOTS))
    unfold(page)
    beyond = """details => Math.max(...Array.from(details.querySelectorAll("th, td"),
        (cell) => cell.getBoundingClientRect().right)) - details.getBoundingClientRect().right"""
    for media, width in (("screen", 1280), ("screen", 768), ("screen", 360), ("print", 688)):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.locator("#students .details > td").evaluate(beyond) <= 0
        assert (
            page.locator("#students .listing > .scroll").evaluate("box => box.scrollWidth - box.clientWidth")
            == 0
        )


def test_a_callers_controls_are_filled_in_and_keep_what_was_typed(open_page, rating_report):
    page = open_page(render_instructor_page(rating_report, slots=SLOTS))
    expect(page.locator("#reading .slot")).to_have_text(
        [each["student"] for each in rating_report["grading"]["read_first"]]
    )
    page.goto(f"{page.url}#student=s20")
    page.reload()
    details = page.locator("#students-19 + .details")
    reviewers = [review["reviewer"] for review in entry(rating_report, "students", "s20")["reviews"]]
    assert details.locator("button").evaluate_all("all => all.map((each) => each.value)") == reviewers
    expect(details.get_by_label("Mark Name-s20")).to_have_value("18/20")
    details.get_by_label("Mark").fill("typed")
    search(page, "s01")
    expect(page.locator(".details input")).to_be_hidden()
    search(page, "")
    expect(page.locator(".details input")).to_have_value("typed")


def test_replacing_the_report_keeps_the_search_the_order_and_the_open_rows(page, rating_report):
    page.locator("#students").get_by_role("button", name="Student", exact=True).click()
    search(page, "name-s2")
    page.locator("#students").get_by_role("button", name="Name-s23").click()
    before = names(page)
    newer = render_instructor_page(rating_report | {"students": rating_report["students"][::-1]})
    main = newer[newer.index("<main") : newer.index("</main>")]
    page.evaluate(
        "html => replaceMain(new DOMParser().parseFromString(html, 'text/html').querySelector('main'))", main
    )
    assert names(page) == before
    expect(page.locator("[aria-expanded=true]")).to_have_text(["Name-s23"])


def test_an_instructor_can_redo_each_grade_by_hand_from_the_page(page):
    def number(text):
        return float(text.replace("\N{MINUS SIGN}", "-"))

    page.evaluate("document.querySelectorAll('#students .expand').forEach((button) => button.click())")
    shown = page.locator("#students .details").evaluate_all(
        """all => all.map((details) => Array.from(details.querySelectorAll("table"), (table) =>
            Array.from(table.tBodies[0].rows, (row) => Array.from(row.cells, (cell) => cell.textContent))))"""
    )
    assert len(shown) == 25
    for reviews, steps, *_ in shown:
        summed, pulled, kept, calibrated, grade = (number(text) for _, text in steps)
        terms = [[number(text) for text in review[1:4]] for review in reviews]
        assert sum(share * (total + correction) for total, correction, share in terms) == pytest.approx(
            summed, abs=0.02
        )
        pull, class_mean = map(float, re.findall(r"[\d.]+", steps[1][0]))
        assert summed + pull / 100 * (class_mean - summed) == pytest.approx(pulled, abs=0.02)
        slope, sign, intercept = re.search(r"([\d.]+) (.) ([\d.]+),", steps[3][0]).groups()
        assert kept * float(slope) + number(sign + intercept) == pytest.approx(calibrated, abs=0.02)
        assert grade == calibrated or "own mark" in steps[-1][0]


def test_a_ranked_students_details_show_the_ranks_received(open_page, ranking_report):
    page = open_page(render_instructor_page(ranking_report))
    page.locator("#students").get_by_role("button", name="s03").click()
    ranks = entry(ranking_report, "students", "s03")["ranks_received"]
    rows = page.get_by_role("table", name="Ranks received", exact=True).locator("tbody > tr")
    assert rows.all_text_contents() == [f"{each['reviewer']}{each['rank']:g}12" for each in ranks]


def test_the_model_check_is_plotted(page, rating_report):
    check = rating_report["fit_check"]
    heights = (
        page.locator("#method .shares")
        .first.locator("rect")
        .evaluate_all("all => all.map((bar) => bar.getBBox().height)")
    )
    observed = [share["observed"] for share in check["scores"]]
    assert [height / sum(heights) for height in heights] == pytest.approx(observed, abs=0.005)
    expect(page.locator("#method .shares line")).to_have_count(
        len(check["scores"]) + len(check["disagreement"])
    )


def test_search_ignores_case_and_accents_and_says_when_nothing_matches(page):
    search(page, "MULLER zoe")
    assert names(page) == [HOSTILE_NAMES["s05"]]
    search(page, "nobody")
    expect(page.locator("#students [role=status]")).to_have_text("No match")


def test_sorting_by_keyboard_orders_the_whole_class_with_unknowns_last(page, rating_report):
    means = {each["name"]: each["peer_mean"] for each in rating_report["students"]}
    known = sorted(mean for mean in means.values() if mean is not None)
    button = page.locator("#students").get_by_role("button", name="Peer mean")
    for order, expected in (("ascending", known), ("descending", known[::-1])):
        button.press("Enter")
        expect(button.locator("..")).to_have_attribute("aria-sort", order)
        shown = names(page)
        page.locator("#students").get_by_role("button", name="Next").press("Space")
        assert [means[name] for name in shown + names(page)] == [*expected, None, None]


def test_tab_alone_reaches_a_students_details_with_focus_always_shown(page):
    for _ in range(80):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
        if page.evaluate("document.activeElement.matches('.expand')"):
            break
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_attribute("aria-expanded", "true")
    expect(page.get_by_role("table", name="Reviews received", exact=True)).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(".details")).to_have_count(0)


def test_details_follow_their_student_through_a_sort_and_show_the_reviews(page, rating_report):
    page.locator("#students").get_by_role("button", name="Student", exact=True).click()
    search(page, "s20")
    page.locator(f"{ROWS}:visible .expand").click()
    search(page, "")
    page.locator("#students").get_by_role("button", name="Grade", exact=True).click()
    search(page, "s2")
    reviews = entry(rating_report, "students", "s20")["reviews"]
    rows = page.locator("#students-19 + .details table").first.locator("tbody tr")
    assert rows.locator("th").all_text_contents()[: len(reviews)] == [
        entry(rating_report, "reviewers", review["reviewer"])["name"] for review in reviews
    ]


def test_a_findings_link_opens_its_student_even_on_another_page_or_behind_a_search(page):
    search(page, "s01")
    page.locator("#findings").get_by_role("link", name="Name-s48").first.click()
    expect(page.locator(":focus")).to_have_text("Name-s48")
    expect(page.locator("#students-47 + .details")).to_be_in_viewport()


def test_print_shows_every_row_and_finding_but_no_controls(page, rating_report):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 inside the margins
    expect(page.locator(ROWS)).to_have_count(len(rating_report["students"]))
    assert page.locator(".findings > li:visible").count() == len(other_findings(rating_report))
    assert page.locator("nav:visible, input:visible, .pager:visible").count() == 0
    assert overflow(page) == 0


def test_without_scripts_every_row_shows_and_no_dead_search_does(open_page, rating_report):
    page = open_page(render_instructor_page(rating_report), java_script_enabled=False)
    assert len(names(page)) == len(rating_report["students"])
    expect(page.get_by_label("Search students")).to_be_hidden()


def test_five_thousand_students_are_laid_out_a_page_at_a_time(open_page, rating_report):
    html = render_instructor_page(enlarged(rating_report, 5000))
    assert len(html) < 10_000_000
    page = open_page(html)
    expect(page.locator(ROWS)).to_have_count(25)
    status = page.locator("#students [role=status]")
    page.locator("#students .sort").first.click()
    expect(status).to_have_text("Showing 1\N{EN DASH}25 of 5,000")
    page.locator("#find-student").fill("extra 4999")
    assert names(page) == ["Extra 4999"]


def test_the_header_policy_lets_the_layout_style_itself_and_submit_a_form(browser):
    html = (
        page_templates()
        .from_string(
            '{% extends "layout.html" %}'
            '{% block main %}<form action="/sent" data-submit-on-load></form>{% endblock %}'
        )
        .render()
    )
    headers = {"Content-Security-Policy": content_security_policy(form_action="'self'")}
    with browser.new_context() as context:
        context.route(
            "**/form", lambda route: route.fulfill(body=html, content_type="text/html", headers=headers)
        )
        context.route("**/sent*", lambda route: route.fulfill(body="arrived"))
        page = context.new_page()
        page.goto("http://localhost/form", wait_until="commit")
        expect(page.locator("body")).to_have_text("arrived")


def test_a_saved_page_refuses_a_script_that_is_not_its_own(browser, rating_report):
    html = render_instructor_page(rating_report).replace("<body>", "<body><script>window.ran = true</script>")
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(html)
        assert page.evaluate("[window.ran, document.documentElement.className]") == [None, "scripted"]
