"""From a course on an LMS to review sets: the part that `peerlens pull` and a watch share."""

import json
from collections.abc import Callable
from typing import Protocol
from urllib.parse import urlsplit

from schemas.errors import InputError
from schemas.options import Options
from schemas.reading.exports import read_export
from schemas.review_set import ReviewSet
from worker.lms.canvas import CanvasCourse
from worker.lms.moodle import MoodleCourse
from worker.lms.site import Record, Site, check_secure_url
from worker.settings import Settings


class LmsCourse(Protocol):
    """Each method raises SiteError."""

    def assignments(self) -> list[Record]:
        """Those with peer review; each has an `id` and a `name`."""

    def outline(self, assignment: Record) -> Record:
        """Enough of the replies to tell whether anything has changed."""

    def complete(self, outline: Record) -> Record:
        """The bundle of replies that the export reader takes."""


COURSES: dict[str, Callable[[Site, str, str], LmsCourse]] = {"canvas": CanvasCourse, "moodle": MoodleCourse}


def site_address(system: str, typed: str, settings: Settings) -> str:
    """Any page of a Canvas will do. A Moodle can live in a folder, so only its front page tells where."""
    check_secure_url(typed, settings)
    url = urlsplit(typed)
    if system == "canvas":
        return f"{url.scheme}://{url.netloc}"
    if url.query or url.path.endswith(".php"):
        raise InputError(
            "This is the address of a page in Moodle.",
            fix="Give the site's own, such as https://moodle.example.edu.",
            code="invalid_url",
        )
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"


def read_bundle(bundle: Record, options: Options) -> ReviewSet:
    """Raises InputError, which says why there is nothing to analyse."""
    [review_set] = read_export(json.dumps(bundle).encode(), options).review_sets
    return review_set
