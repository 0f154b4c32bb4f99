"""The screens in Chromium. A test fails if a page logs a fault or asks another site for anything."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.service.tenants import class_csv
from tests.service.workspace.stored import corrections, inputs
from tests.service.workspace.test_uploads import named
from tests.simulation.ratings import simulate_class, to_csv
from tests.worker.lms.local_site import LocalServer
from worker.store.sign_in import invite

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def sign_in(app, tenant, store, browser):
    """Call it for a page in a fresh browser, at the course or at one of its assignments."""
    contexts, faults = [], []

    def signed_in(assignment=None, **settings):
        with store.writing() as session:
            _, token = invite(session, tenant.name, "5")
        contexts.append(context := browser.new_context(**settings))
        context.set_default_timeout(PATIENCE_MS)
        context.on(
            "request", lambda request: request.url.startswith(server.url) or faults.append(request.url)
        )
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda message: "status of 4" in message.text or faults.append(message.text))
        page = context.new_page()
        page.invitation = f"{server.url}/invitations/{token}"
        page.goto(page.invitation)
        if assignment:
            follow(page, assignment)
        return page

    with LocalServer(app) as server:
        yield signed_in
        for context in contexts:
            context.close()
    assert faults == []


@pytest.fixture
def page(teacher, sign_in):
    return sign_in("Essay")


def follow(page, text):
    page.get_by_role("link", name=text, exact=True).click()
    page.wait_for_load_state()


def press(page, text):
    page.get_by_role("button", name=text).click()


def choose(page, content, name="Essay.csv"):
    page.get_by_label("Export of the reviews").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )
    press(page, "Read the file")


def to_read(page, place):
    return page.locator("#reading > .readings .mark-form").nth(place)


def opened(page, student):
    page.locator("#students").get_by_role("button", name=student).click()
    return page.locator("#students .details").filter(
        has=page.locator(f".mark-form [name=author][value='{student}']")
    )


def enter(form, text, answer="Saved"):
    form.locator("[name=mark]").fill(text)
    form.locator("[name=mark]").press("Enter")
    expect(form.locator(".mark-form output, :scope > output")).to_contain_text(answer)
    return form.locator("[name=author]").first.input_value()


def test_an_assignment_from_a_dropped_file_to_the_gradebook(sign_in, fit, store):
    page = sign_in(timezone_id="Asia/Tokyo", locale="en-GB")
    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'Essay.csv')); return d }",
        class_csv().decode(),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    page.keyboard.press("Enter")
    page.get_by_label("Name of the assignment").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Waiting")
    fit()
    expect(page.locator("time").first).to_contain_text("GMT+9")

    details = opened(page, "pupil-s01")
    details.get_by_role("button", name="Exclude").first.click()
    enter(details, "18/20")
    fit()
    expect(page.locator("#students tr", has_text="pupil-s01").first).to_contain_text("12.6")
    expect(details.get_by_role("button", name="Exclude")).to_have_count(3)
    expect(details.locator("[name=mark]")).to_be_focused()
    press(page, "Count again")
    expect(page.locator("#excluded output").last).to_contain_text("Saved")
    assert corrections(store).excluded_reviews == ()
    fit()

    follow(page, "Grades")
    page.get_by_label("Maximum").fill("100")
    expect(page.get_by_role("button", name="Download for Canvas")).to_be_disabled()
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        press(page, "Download for Canvas")
    _, maximum, first, *_ = csv.reader(download.value.path().read_text().splitlines())
    assert (float(maximum[-1]), first[0], float(first[-1])) == (100, "pupil-s01", 90)

    follow(page, "Students' pages")
    with page.expect_download():
        press(page, "Download 12 links")
    expect(page.get_by_text("12 links in use")).to_be_visible()


@pytest.mark.parametrize("column", ["rank", "score"])
def test_a_ranked_or_anonymously_reviewed_class_takes_marks_and_exclusions(
    sign_in, tenant, fit, store, column
):
    rows = [
        {
            "author": f"s{(reviewer + step) % 8}",
            column: (reviewer + step) % 3 + 1 if column == "score" else step,
        }
        | ({"reviewer": f"s{reviewer}"} if column == "rank" else {})
        for reviewer in range(8)
        for step in (1, 2, 3)
    ]
    tenant.upload(to_csv(rows), course="5", assignment="Talks")
    fit()
    details = opened(sign_in("Talks"), "s1")
    details.get_by_role("button", name="Exclude").first.click()
    enter(details, "100%")
    fit()
    expect(details.get_by_role("button", name="Exclude")).to_have_count(2)
    assert list(corrections(store).instructor_grades) == ["s1"]


def test_going_to_the_grades_straight_from_a_mark_waits_for_the_new_report(page, finish, store):
    to_read(page, 0).locator("[name=mark]").fill("9")
    follow(page, "Grades")
    expect(page.get_by_text("The report is being updated")).to_be_visible()
    expect(page.get_by_role("button", name="Download")).to_have_count(0)
    finish()
    expect(page.get_by_role("button", name="Download for Canvas")).to_be_enabled()
    assert list(corrections(store).instructor_grades.values()) == [9]


def test_a_preview_left_open_gives_no_old_grades(page, teacher, finish):
    page.route("**/progress", lambda route: None)  # as in a tab that is out of sight
    follow(page, "Grades")
    teacher.mark("pupil-s01", "9")
    finish()
    press(page, "Download for Moodle")
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    follow(page, "Back to the assignment")
    expect(page.get_by_role("heading", name="Preview")).to_be_visible()


def test_a_colleagues_mark_is_replaced_only_knowingly(page, teacher, store):
    details = opened(page, "pupil-s01")
    teacher.mark("pupil-s01", "9")
    enter(details, "11", "Someone else has set this mark to 9")
    assert corrections(store).instructor_grades == {"pupil-s01": 9}
    details.get_by_role("button", name="Use mine instead").click()
    expect(details.locator(".mark-form output")).to_have_text("Saved")
    assert corrections(store).instructor_grades == {"pupil-s01": 11}


def test_signing_in_again_in_a_second_tab_leaves_the_first_working(page, store):
    page.context.new_page().goto(page.invitation)
    author = enter(to_read(page, 0), "9")
    assert corrections(store).instructor_grades == {author: 9}


def test_a_bad_mark_is_named_and_loses_nothing_through_paging_and_a_new_report(sign_in, tenant, fit, store):
    tenant.upload(to_csv(simulate_class(60, criteria=4).rows), course="5", assignment="Large")
    fit()
    page = sign_in("Large")
    saved = {enter(to_read(page, place), text): int(text) for place, text in enumerate(["20", "15", "22"])}
    shown = page.locator("#students .expand").all_inner_texts()
    details = opened(page, next(name for name in map(str.strip, shown) if name not in saved))
    enter(details, "122", "Give a mark from 0 to 28")
    page.locator("#students").get_by_role("button", name="Next").click()
    fit()
    expect(page.get_by_text("Your 3 marks", exact=True)).to_be_visible()
    page.locator("#students").get_by_role("button", name="Previous").click()
    expect(details.locator("[name=mark]")).to_have_value("122")
    expect(details.locator("[name=mark]")).to_have_attribute("aria-invalid", "true")
    expect(to_read(page, 1).locator("[name=mark]")).to_have_value("15")
    assert corrections(store).instructor_grades == saved


def test_a_new_report_never_interrupts_typing(page, finish, store):
    first = enter(to_read(page, 0), "9")
    to_read(page, 1).locator("[name=mark]").press_sequentially("1")
    finish()
    expect(page.locator("#progress")).to_be_empty()
    page.keyboard.type("2")
    page.keyboard.press("Enter")
    expect(to_read(page, 1).locator("output")).to_have_text("Saved")
    second = to_read(page, 1).locator("[name=author]").input_value()
    assert (corrections(store).instructor_grades, len(inputs(store))) == ({first: 9, second: 12}, 3)


def test_a_held_exports_notice_outlasts_a_save(page, tenant, finish):
    tenant.upload(class_csv("other"), course="5", assignment="Essay")
    finish()
    enter(to_read(page, 0), "9")
    finish()
    expect(page.get_by_text("Your 1 mark", exact=True)).to_be_visible()
    expect(page.get_by_text("A newer export is held back")).to_be_visible()


def test_a_file_that_names_another_assignment_asks_and_reloading_uploads_nothing(page, store):
    follow(page, "Manage")
    choose(page, to_csv(named("Lab")))
    expect(page.get_by_text("The file says that it is “Lab”")).to_be_visible()
    page.reload()
    press(page, "Analyse")
    assert len(inputs(store)) == 1
    page.get_by_label("Save it as").select_option("new")
    press(page, "Analyse")
    expect(page.get_by_text("The report is being made")).to_be_visible()
    page.reload()
    assert [each.assignment for each in inputs(store)] == ["Essay", "Lab"]


def test_every_screen_fits_a_phone_and_names_its_controls(teacher, sign_in):
    page = sign_in(viewport={"width": 360, "height": 700})

    def check():
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
        assert not re.findall(
            r"- (?:textbox|combobox|checkbox|radio|button|link)(?! \").*",
            page.locator("body").aria_snapshot(),
        )

    check()
    for text in ("Essay", "Grades", "Students' pages", "Manage"):
        follow(page, text)
        if text == "Essay":
            opened(page, "pupil-s01")
        check()
    choose(page, class_csv())
    page.get_by_text("other settings").click()
    check()


def test_a_mark_above_the_maximum_is_called_a_bonus(page):
    enter(to_read(page, 0), "15", "Saved, as a bonus")
    enter(to_read(page, 1), "14")
    expect(to_read(page, 1).locator("output")).to_have_text("Saved")
