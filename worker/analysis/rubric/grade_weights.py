"""Each criterion's weight in the instructor's grade: Goldin and Ashley's slopes, from the rating model."""

import numpy as np

from schemas.findings import Finding
from schemas.review_set import Floats, Mask, ReviewSet
from worker.analysis.estimates import estimates
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.wording import SURE, TRENDS, ids_of, in_words, labels_of, quoted

SPARE_GRADES = 5  # beyond one for each criterion
MOST_DRAWS = 800
MOST_AUTHORS = 2000  # more graded students than this add time and no precision that matters
_STREAM = 31


def grade_weights_part(review_set: ReviewSet, weights: Floats) -> ReportPart:
    """From `weights` [draw, criterion], NaN where unknown."""
    findings = []
    if not np.isnan(weights).all():
        findings.append(_sign_finding(review_set, weights) or _weights_finding(review_set, weights))
    return ReportPart(criteria={"grade_weight": estimates(weights)}, findings=findings)


def grade_weight_draws(review_set: ReviewSet, posterior: RatingPosterior) -> Floats:
    reviewed = np.bincount(review_set.peer.author, minlength=len(review_set.authors)) > 0
    graded = reviewed & ~np.isnan(review_set.instructor_grades)
    fitted, grades = posterior.fitted, review_set.instructor_grades[graded]
    weights = np.full((min(len(posterior.criteria), MOST_DRAWS), len(fitted)), np.nan)
    if fitted.any() and len(grades) >= fitted.sum() + SPARE_GRADES and np.ptp(grades) > 0:
        weights[:, fitted] = _weight_draws(review_set, posterior, graded)
    return weights


def _weight_draws(review_set: ReviewSet, posterior: RatingPosterior, graded: Mask) -> Floats:
    """[draw, fitted criterion]: grade points per point of proficiency.

    Regressing on draws of proficiency would flatten the slopes, as their noise knows nothing of the grades.
    So each draw is first projected on the posterior means (regression calibration), which drops that noise
    and keeps the uncertainty about how far the criteria really differ.
    Standardised slopes have a N(0, 1) prior.
    """
    rng = np.random.default_rng([review_set.seed, _STREAM])
    authors = np.sort(rng.permutation(np.flatnonzero(graded))[:MOST_AUTHORS])
    kept = np.linspace(0, len(posterior.criteria) - 1, min(len(posterior.criteria), MOST_DRAWS)).astype(int)
    draws = posterior.criteria[kept[:, None], authors][:, :, posterior.fitted].astype(float)
    draws -= draws.mean(axis=1, keepdims=True)
    grades = review_set.instructor_grades[authors] - review_set.instructor_grades[authors].mean()

    basis, _ = np.linalg.qr(draws.mean(axis=0))
    design, response = basis.T @ draws, basis.T @ grades
    criteria = len(response)
    # A grade that the means explain exactly would leave no noise at all.
    unexplained = max(grades @ grades - response @ response, 1e-6 * (grades @ grades))
    noise_sd = np.sqrt(unexplained / rng.chisquare(len(authors) - criteria - 1, (len(draws), 1)))

    class_variance = posterior.proficiency_covariance.mean(axis=0).diagonal()[posterior.fitted]
    prior_root = np.sqrt(class_variance) / grades.std(ddof=1)
    design /= noise_sd[:, :, None]
    precision = design.mT @ design + np.diag(prior_root**2)
    # Solving with the data and the prior's mean both jittered gives an exact draw from the normal posterior.
    jitter = rng.standard_normal((2, len(draws), criteria))
    pull = design.mT @ (response / noise_sd + jitter[0])[:, :, None] + (prior_root * jitter[1])[:, :, None]
    return np.asarray(np.linalg.solve(precision, pull)[:, :, 0])


def _surely(holds: Mask) -> Mask:
    """[criterion], from [draw, criterion]; as strict as the paper's two-sided 95% interval."""
    return np.asarray(holds.mean(axis=0) >= (1 + SURE) / 2)


def _sign_finding(review_set: ReviewSet, weights: Floats) -> Finding | None:
    against = _surely(weights < 0) & (review_set.weights >= 0)
    if not against.any():
        return None
    others = ", other criteria being equal" if len(against) > 1 else ""
    return Finding(
        "inconsistent_signs",
        "warning",
        f"Work that peers rate higher on {labels_of(review_set, against)} gets lower grades from you"
        f"{others}, a hint that you and they use different rubrics.",
        "Compare the rubric's wording with what you reward when you grade.",
        criteria=ids_of(review_set, against),
    )


def _weights_finding(review_set: ReviewSet, weights: Floats) -> Finding:
    clear = _surely(weights > 0)
    mean = weights.mean(axis=0)
    if not clear.any():
        together = np.nan_to_num(weights) @ (review_set.highs - review_set.lows)[:, None]
        sign = int(_surely(together > 0)[0]) - int(_surely(together < 0)[0])
        return Finding(
            "grade_weights_unclear",
            "warning" if sign < 0 else "info",
            f"Your grade {TRENDS[sign]} the peers' ratings as a whole; no criterion has a clear weight "
            "of its own.",
            "Keep the rubric's weights: criteria that move together are hard to tell apart.",
        )
    named = [f"{mean[i]:.2f} per point of {quoted(review_set, i)}" for i in np.argsort(-mean) if clear[i]]
    rest = "" if (clear | np.isnan(mean)).all() else "; no other criterion has a clear weight of its own"
    return Finding(
        "grade_weights",
        "info",
        f"Your grade rises with the peers' ratings, by about {in_words(named)}{rest}.",
        "Check that the rubric's own weights say what you mean them to.",
        criteria=ids_of(review_set, clear),
    )
