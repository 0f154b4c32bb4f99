"""Remakes the pictures of docs/workspace.md: `python -m benchmarks.workspace.pictures`."""

from pathlib import Path

from playwright.sync_api import Page

from benchmarks.workspace.teacher import drop_files, signed_in, simulated_files

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def picture(page: Page, name: str, height: int) -> None:
    page.wait_for_selector("main")
    page.evaluate("scrollTo(0, 0)")
    page.set_viewport_size({"width": 1280, "height": height})
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    export, roster, shares = simulated_files(47)
    with signed_in(public_url="http://peerlens.example.edu") as page:
        drop_files(page, export, roster)
        picture(page, "workspace-course", 500)
        page.get_by_role("button", name="Read the file").click()
        picture(page, "workspace-reading", 1100)
        page.get_by_role("button", name="Analyse").click()

        page.get_by_text("Mark out of another maximum").click()
        page.get_by_label("I mark out of").fill("20")
        page.get_by_role("button", name="Change").click()
        page.get_by_text("Up to date").wait_for()
        for form in page.locator("#reading > .readings .mark-form").all()[:3]:
            form.locator("[name=mark]").fill(
                f"{20 * shares[form.locator('[name=author]').input_value()]:.0f}"
            )
        page.keyboard.press("Enter")
        page.get_by_text("Your 3 marks").wait_for()
        page.locator("#progress:empty").wait_for(state="attached")
        picture(page, "workspace", 1105)
        page.locator("#students .expand").nth(2).click()
        page.locator("#students .details").screenshot(path=IMAGES / "workspace-student.png")

        page.get_by_role("link", name="Grades", exact=True).click()
        for label, text in {
            "The work": "70",
            "Quality of their reviews": "20",
            "Doing their reviews": "10",
        }.items():
            page.get_by_label(label).fill(text)
        page.get_by_role("button", name="Update the preview").click()
        picture(page, "workspace-grades", 800)

        page.get_by_role("link", name="Students' pages").click()
        with page.expect_download():
            page.get_by_role("button", name="Download 47 links").click()
        page.get_by_text("47 links in use").wait_for()
        page.locator("#progress:empty").wait_for(state="attached")
        picture(page, "workspace-release", 800)


if __name__ == "__main__":
    main()
