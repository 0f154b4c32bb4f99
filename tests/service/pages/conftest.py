import pytest

from tests.service.pages.classes import ranking_class, rating_class, report_on, team_class, teammates_class
from tests.simulation.ratings import simulate_class


@pytest.fixture(scope="session")
def rating_report(sampler):
    rows, options = rating_class()
    return report_on(rows, sampler, **options)


@pytest.fixture(scope="session")
def team_report(sampler):
    rows, options = team_class()
    return report_on(rows, sampler, **options)


@pytest.fixture(scope="session")
def teammates_report(sampler):
    rows, options = teammates_class()
    return report_on(rows, sampler, **options)


@pytest.fixture(scope="session")
def tiny_report(sampler):
    return report_on(simulate_class(4, reviews=2, criteria=2, missing=0, half_filled=0).rows, sampler)


@pytest.fixture(scope="session")
def flat_report(sampler):
    """Every score is the same, so nothing is sampled."""
    return report_on([row | {"score": 5} for row in simulate_class(6, criteria=2).rows], sampler)


@pytest.fixture(scope="session")
def ranking_report(sampler):
    return report_on(ranking_class(), sampler)


@pytest.fixture(scope="session")
def goldin_report(sampler):
    return report_on(simulate_class(20, criteria=2, instructor_grades=20).rows, sampler, model="goldin")


@pytest.fixture(params=["rating", "team", "teammates", "tiny", "flat", "ranking", "goldin"])
def any_report(request):
    return request.getfixturevalue(f"{request.param}_report")


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens HTML from a file, and fails the test if it logs an error, opens a dialog or makes a request."""
    contexts, faults = [], []

    def open_html(html, **settings):
        path = tmp_path / f"{len(contexts)}.html"
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    yield open_html
    for context in contexts:
        context.close()
    assert faults == []
