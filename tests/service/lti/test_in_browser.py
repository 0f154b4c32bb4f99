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
        contexts.append(browser.new_context())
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


def test_an_instructor_uploads_corrects_releases_and_sends_and_a_student_reads(
    installed, open_page, finish, store
):
    frame = open_page(installed.framing(installed.login_url("teacher", "5"))).frame_locator("iframe")
    export = {"name": "reviews.csv", "mimeType": "text/csv", "buffer": class_csv()}
    frame.get_by_label("Export", exact=True).set_input_files(export)
    frame.get_by_label("Assignment name").fill("Essay 1")
    frame.get_by_role("button", name="Upload and analyse").click()
    frame.get_by_role("link", name="Grade and release").click()
    frame.get_by_label("Grade for pupil-s01").fill("9")
    frame.get_by_role("checkbox").first.check()
    frame.get_by_role("button", name="Save and analyse again").click()
    expect(frame.get_by_text("(excluded)")).to_be_visible()
    finish()

    student = open_page(installed.framing(installed.login_url("user-2", "5")))
    expect(student.frame_locator("iframe").get_by_text("No results have been released")).to_be_visible()

    frame.get_by_role("link", name="All assignments").click()
    frame.get_by_role("link", name="Essay 1").click()
    for button in ("Release pages to 12 students", "Send grades for 12 students"):
        frame.get_by_role("link", name="Preview release and grades").click()
        frame.get_by_role("button", name=button).click()
    expect(frame.get_by_text("0 of 12 grades")).to_be_visible()
    send_due_transfers(store)
    assert len(installed.grades()) == 12

    student.reload()
    student.frame_locator("iframe").get_by_role("link", name="Essay 1").click()
    expect(student.frame_locator("iframe").get_by_text("pupil-s02")).to_be_visible()


@pytest.mark.parametrize("keeps_partitioned_cookies", [False])
def test_with_every_cookie_blocked_in_the_frame_it_opens_a_window(installed, open_page):
    page = open_page(installed.framing(installed.login_url("teacher", "5")))
    with page.context.expect_page(timeout=PATIENCE_MS) as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open Peerlens in a new window").click()
    expect(opened.value.get_by_role("heading", name="Upload an export")).to_be_visible()


def test_another_sites_form_is_refused_though_the_cookie_goes_with_it(installed, open_page, tenant):
    page = open_page(installed.login_url("teacher", "5"))
    expect(page.get_by_role("heading", name="Upload an export")).to_be_visible()
    action = f"{page.url}/uploads"
    page.goto(installed.framing("about:blank"))
    page.set_content(f'<form method="post" action="{action}"><button>Send</button></form>')
    page.get_by_role("button").click()
    expect(page.get_by_text("came from elsewhere")).to_be_visible()
