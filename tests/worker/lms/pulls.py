"""Pulling a fake site directly, with waits noted and not waited for."""

import numpy as np

from schemas.options import Options
from worker.lms.pulling import read_bundle
from worker.lms.site import Site
from worker.settings import Settings

SETTINGS = Settings(allowed_hosts=("127.0.0.1",))


def site_of(server, waits=None, settings=SETTINGS):
    return Site(server.url, settings, wait=([] if waits is None else waits).append)


def review_sets(course):
    bundles = [course.complete(course.outline(assignment)) for assignment in course.assignments()]
    return {each.assignment: each for each in (read_bundle(bundle, Options()) for bundle in bundles)}


def scores_in(review_set, role="peer"):
    """By (author, reviewer), with None for a blank."""
    reviews = getattr(review_set, role)
    scores = {
        (review_set.authors[author], review_set.reviewers[reviewer]): [
            None if np.isnan(s) else s for s in row
        ]
        for author, reviewer, row in zip(reviews.author, reviews.reviewer, reviews.scores, strict=True)
    }
    assert len(scores) == len(reviews)
    return scores
