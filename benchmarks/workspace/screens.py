"""How long each screen takes to open: `python -m benchmarks.workspace.screens [STUDENTS]`."""

import sys
import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.workspace.teacher import drop_files, signed_in, simulated_files

_LOADS = 3
# The first frame after the load event, so that layout and painting count.
_OPENED_AT = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
_ANSWERED_AT = "performance.getEntriesByType('navigation')[0].responseEnd"


def measure(page: Page, name: str) -> None:
    page.wait_for_load_state()
    opened, answered = [], []
    for _ in range(_LOADS):
        page.reload()
        opened.append(page.evaluate(_OPENED_AT) / 1000)
        answered.append(page.evaluate(_ANSWERED_AT) / 1000)
    print(f"{name:<18}{median(opened):5.2f} s, of which the server {median(answered):.2f} s", flush=True)


def visit(page: Page, name: str) -> None:
    page.locator("nav.steps").get_by_role("link", name=name).click()
    measure(page, name)


def main(students: int) -> None:
    export, roster, _ = simulated_files(students)
    with signed_in() as page:
        drop_files(page, export, roster)
        page.get_by_role("button", name="Read the file").click()
        measure(page, "The reading")
        page.get_by_role("button", name="Analyse").click()
        page.locator("#students").wait_for()
        measure(page, "The report")
        started = time.monotonic()
        page.locator("#reading [name=mark]").first.fill("70%")
        page.keyboard.press("Enter")
        page.locator("#your-marks").wait_for()
        print(f"{'Mark to grades':<18}{time.monotonic() - started:5.2f} s")
        visit(page, "Grades")
        page.get_by_role("link", name="Students' pages").click()
        with page.expect_download():
            page.locator("[data-downloads]").click()
        measure(page, "Students' pages")
        for name in ("Manage", "All assignments", "The term so far"):
            visit(page, name)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
