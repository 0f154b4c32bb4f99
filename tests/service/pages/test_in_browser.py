from pathlib import Path

import pytest
from playwright.sync_api import expect

from service.pages.instructor import render_instructor_page
from service.pages.layout import content_security_policy, page_templates
from service.pages.student import render_student_page
from tests.service.pages.classes import HOSTILE_LABEL, HOSTILE_NAMES, changed, enlarged, entry

CONTRAST = Path(__file__).with_name("contrast.js").read_text()
PHONE = {"viewport": {"width": 320, "height": 640}}
ROWS = "#students .listing > .scroll > table > tbody > tr[id]"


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
    student = open_page(render_student_page(any_report, any_report["students"][0]["id"]), **PHONE)
    for page in (instructor, student):
        ratio, text = page.evaluate(CONTRAST)
        assert 4.5 <= ratio < 21, text
        assert overflow(page) == 0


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
    reviews = entry(rating_report, "students", "s20")["reviews"]
    rows = page.locator("#students-19 + .details [data-part=reviews] tbody tr")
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
    assert len(names(page)) == len(rating_report["students"])
    assert page.locator(".findings > li:visible").count() == len(rating_report["findings"])
    assert page.locator("nav:visible, input:visible, .pager:visible").count() == 0
    assert overflow(page) == 0


def test_without_scripts_every_row_shows_and_no_dead_search_does(open_page, rating_report):
    page = open_page(render_instructor_page(rating_report), java_script_enabled=False)
    assert len(names(page)) == len(rating_report["students"])
    expect(page.get_by_label("Search students")).to_be_hidden()


def test_five_thousand_students_are_laid_out_a_page_at_a_time(open_page, rating_report):
    html = render_instructor_page(enlarged(rating_report, 5000))
    assert len(html) < 15_000_000
    page = open_page(html)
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
