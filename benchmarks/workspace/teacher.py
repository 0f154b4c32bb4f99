"""A running service, a simulated class, and an instructor signed in to it with Chromium."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from tests.deployment import Deployment
from tests.simulation.ratings import simulate_class, to_csv

CRITERIA = ("Argument", "Evidence", "Structure", "Style", "Sources")
_FIRST = ("Ada", "Bo", "Chen", "Dara", "Emil", "Farah", "Gus", "Hana", "Ivo", "Jun", "Kofi", "Lena")
_LAST = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Willow")


def simulated_files(students: int, seed: int = 0) -> tuple[dict[str, Any], dict[str, Any], dict[str, float]]:
    """An export with a row for each review, its class list, and each submission's true worth, from 0 to 1."""
    simulated = simulate_class(students, seed=seed, level=4.8, random_reviewers=0.04)
    reviews: dict[tuple[str, str], dict[str, Any]] = defaultdict(lambda: dict.fromkeys(CRITERIA, ""))
    for row in simulated.rows:
        reviews[row["author"], row["reviewer"]][CRITERIA[int(row["criterion"][1:]) - 1]] = row["score"]
    rows = [
        {"Author": author, "Reviewer": reviewer, **scores, "url": f"https://lms.example.edu/work/{author}"}
        for (author, reviewer), scores in reviews.items()
    ]
    pairs = np.random.default_rng(0).permutation(list(product(_FIRST, _LAST)))
    names = [" ".join(pairs[place % len(pairs)]) for place in range(students)]
    roster = [
        {"id": id, "name": name, "email": f"{id}@example.edu"}
        for id, name in zip(simulated.students, names, strict=True)
    ]
    shares = dict(zip(simulated.students, (simulated.proficiency.mean(axis=1) / 7).clip(0, 1), strict=True))
    return _file("Essay 1.csv", rows), _file("class list.csv", roster), shares


def _file(name: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"name": name, "mimeType": "text/csv", "buffer": to_csv(rows)}


@contextmanager
def signed_in(**settings: str) -> Iterator[Page]:
    """On the page of a new course."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder), **settings) as service,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 1280, "height": 800}, locale="en-GB", timezone_id="Europe/Paris"
        )
        page.set_default_timeout(600_000)
        invitation = json.loads(service.run("tenant", "invite", "school"))["url"]
        page.goto(f"{service.url}/invitations/{invitation.rpartition('/')[2]}")
        page.get_by_label("Course name").fill("Writing 101 (simulated)")
        page.get_by_role("button", name="Add the course").click()
        yield page


def drop_files(page: Page, export: dict[str, Any], roster: dict[str, Any] | None = None) -> None:
    page.get_by_label("Export of the reviews").set_input_files(export)
    if roster:
        page.get_by_label("Class list (optional)").set_input_files(roster)
