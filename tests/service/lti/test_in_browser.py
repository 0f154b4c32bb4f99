"""The whole of it in Chromium. The LMS is at 127.0.0.1 and Peerlens at localhost, so they are two sites."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.service.lti.fake_platform import REGISTRATION_TOKEN
from tests.service.tenants import class_csv
from tests.worker.lms.local_site import LocalServer
from worker.lti.transfers import send_due_transfers

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def keeps_partitioned_cookies():
    return True


@pytest.fixture
def installed(app, tenant, bare_platform, open_page, keeps_partitioned_cookies):
    """Peerlens on a port, registered dynamically in the platform's frame."""

    def served(environ, start_response):
        def start(status, headers):
            # Chromium always honours the attribute. Without it, it acts as a browser that does not.
            dropped = "" if keeps_partitioned_cookies else "; Partitioned"
            return start_response(status, [(name, value.replace(dropped, "")) for name, value in headers])

        return app(environ, start)

    with LocalServer(served) as server:
        invitation = tenant.call(
            "POST", "/v1/lti/invitations", 201, base_url=f"http://localhost:{server.port}"
        )
        configuration = f"{bare_platform.url}/openid-configuration"
        query = urlencode({"openid_configuration": configuration, "registration_token": REGISTRATION_TOKEN})
        page = open_page(bare_platform.framing(f"{invitation.json['registration_url']}&{query}"))
        expect(page).to_have_title("org.imsglobal.lti.close")
        for number in range(1, 13):
            bare_platform.enrol(
                f"user-{number}", name=f"Student {number}", email=f"student{number}@example.edu"
            )
            bare_platform.members[f"user-{number}"]["lis_person_sourcedid"] = f"pupil-s{number:02d}"
        yield bare_platform


@pytest.fixture
def open_page(browser):
    """Each page is in a fresh profile that blocks third-party cookies."""
    contexts = []

    def open_at(url):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 1000}))  # the whole frame
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        devtools = contexts[-1].new_cdp_session(page)
        devtools.send("Network.enable")
        controls = ("enableThirdPartyCookieRestriction", "disableThirdPartyCookieMetadata")
        devtools.send(
            "Network.setCookieControls", dict.fromkeys((*controls, "disableThirdPartyCookieHeuristics"), True)
        )
        page.goto(url)
        return page

    yield open_at
    for context in contexts:
        context.close()


def click(control):
    """On a busy machine, a mouse click in another site's frame that has just loaded can fail to reach it."""
    control.dispatch_event("click")


def test_an_instructor_uploads_corrects_releases_and_sends_and_a_student_reads(
    installed, open_page, finish, store
):
    page = open_page(installed.framing(installed.login_url("teacher", "5")))
    frame = page.frame_locator("iframe")
    export = {"name": "reviews.csv", "mimeType": "text/csv", "buffer": class_csv()}
    frame.get_by_label("Export of the reviews").set_input_files(export)
    click(frame.get_by_role("button", name="Read the file"))
    frame.get_by_label("Name of the assignment").fill("Essay 1")
    click(frame.get_by_role("button", name="Analyse"))
    expect(frame.get_by_text("The report is being made")).to_be_visible()
    finish()
    # A launch in a second tab replaces the cookie under the first.
    second_tab = page.context.new_page()
    second_tab.goto(installed.framing(installed.login_url("teacher", "5")))
    expect(second_tab.frame_locator("iframe").get_by_role("link", name="Essay 1")).to_be_visible()
    frame.get_by_label("Your mark").first.fill("9")
    frame.get_by_label("Your mark").first.press("Enter")
    expect(frame.get_by_text("Saved", exact=True)).to_be_visible()
    finish()

    student = open_page(installed.framing(installed.login_url("user-2", "5")))
    expect(student.frame_locator("iframe").get_by_text("No results have been released")).to_be_visible()

    click(frame.get_by_role("link", name="Students' pages"))
    click(frame.get_by_role("button", name="Release pages to 12 students"))
    expect(frame.get_by_text("Released in the LMS")).to_be_visible()
    click(frame.get_by_role("link", name="Grades", exact=True))
    click(frame.get_by_role("button", name="Send grades for 12 students"))
    expect(frame.get_by_text("0 of 12 done")).to_be_visible()
    send_due_transfers(store)
    expect(frame.get_by_text("12 of 12 grades reached")).to_be_visible()
    assert len(installed.grades()) == 12

    student.reload()
    click(student.frame_locator("iframe").get_by_role("link", name="Essay 1"))
    expect(student.frame_locator("iframe").get_by_text("pupil-s02")).to_be_visible()


@pytest.mark.parametrize("keeps_partitioned_cookies", [False])
def test_with_every_cookie_blocked_in_the_frame_it_opens_a_window(installed, open_page):
    page = open_page(installed.framing(installed.login_url("teacher", "5")))
    with page.context.expect_page(timeout=PATIENCE_MS) as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open Peerlens in a new window").click()
    expect(opened.value.get_by_role("heading", name="Add an assignment")).to_be_visible()


def test_another_sites_form_is_refused_though_the_cookie_goes_with_it(installed, open_page, tenant):
    page = open_page(installed.login_url("teacher", "5"))
    expect(page.get_by_role("heading", name="Add an assignment")).to_be_visible()
    action = f"{page.url}/uploads"
    page.goto(installed.framing("about:blank"))
    page.set_content(f'<form method="post" action="{action}"><button>Send</button></form>')
    page.get_by_role("button").click()
    expect(page.get_by_text("came from elsewhere")).to_be_visible()
