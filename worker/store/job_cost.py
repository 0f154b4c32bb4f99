"""Which queue a job belongs in, by the time that its analysis is expected to take."""

from schemas.options import GOLDIN_MODELS, RANKING_MODELS
from schemas.review_set import ReviewSet

QUICK_JOB_SECONDS = 5
_MOST_FREE_CRITERIA = 8  # as in stan_models.ratings.sampling, which the web processes must not import


def is_large(review_set: ReviewSet) -> bool:
    return expected_cpu_seconds(review_set) > QUICK_JOB_SECONDS


def expected_cpu_seconds(review_set: ReviewSet) -> float:
    """A rough line through the timings in docs/speed.md. The fit task moves a job that overruns."""
    students, criteria = len(review_set.authors), len(review_set.rubric)
    if review_set.model in RANKING_MODELS:
        return 1 + len(review_set.rankings) / 4000 + len(review_set.reviewers) / 120
    seconds = 1 + max(review_set.peer.scores.size, students * criteria) / 8000
    seconds += criteria ** (3 if criteria <= _MOST_FREE_CRITERIA else 2) / 200
    if review_set.model in GOLDIN_MODELS:
        models = 3 if review_set.model == "goldin" else 1
        seconds += models * (1.5 + students / 40)
    return seconds
