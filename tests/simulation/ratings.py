"""Simulated classes with known truth, for tests, benchmarks and the examples."""

import csv
import io
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

COLUMNS = ("author", "reviewer", "role", "criterion", "score")


@dataclass(frozen=True)
class SimulatedClass:
    rows: list[dict]  # the table; students sort in the order of the arrays below
    students: list[str]
    criteria: list[str]
    proficiency: np.ndarray  # [student, criterion], before rounding and clipping
    leniency: np.ndarray  # [student], in points of the total
    self_bias: np.ndarray  # [student], in points of the total
    random_reviewer: np.ndarray  # [student]
    class_self_bias: float

    def csv(self) -> bytes:
        return to_csv(self.rows)


def to_csv(rows: list[dict]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def correlated(rng, count, criteria, sd, correlation):
    shared, own = rng.normal(size=(count, 1)), rng.normal(size=(count, criteria))
    return sd * (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)


def mean_score(expected, sd, scale):
    """The mean of clip(rint(normal)): the bottom score, plus the probability of reaching each higher one."""
    low, high = scale
    return low + sum(
        ndtr((expected - (score - 0.5)) / max(sd, 1e-9)) for score in np.arange(low + 1, high + 1)
    )


def simulate_class(
    students=60,
    *,
    seed=0,
    reviews=4,
    criteria=5,
    scale=(1, 7),
    level=4.2,
    proficiency_sd=0.8,
    proficiency_correlation=0.6,
    leniency_sd=0.45,
    error_sd=0.8,
    halo=0.3,
    self_bias=0.5,
    self_bias_sd=0.45,
    self_ratings=True,
    missing=0.1,
    half_filled=0.05,
    random_reviewers=0.0,
    instructor_grades=0,
    instructor_sd=0.4,
    redundant=None,
    guessed=None,
) -> SimulatedClass:
    """Each student is assigned `reviews` others and gives rounded scores. Spreads are per criterion.

    `redundant` is two criteria that measure one thing, and `guessed` one that peers score at random.
    """
    rng = np.random.default_rng(seed)
    ids = [f"s{number:0{len(str(students))}d}" for number in range(1, students + 1)]
    names = [f"c{number:0{len(str(criteria))}d}" for number in range(1, criteria + 1)]
    levels = level + (np.linspace(-0.3, 0.3, criteria) if criteria > 1 else 0)
    proficiency = levels + correlated(rng, students, criteria, proficiency_sd, proficiency_correlation)
    if redundant is not None:
        proficiency[:, redundant[1]] = proficiency[:, redundant[0]]
    leniency = rng.normal(0, leniency_sd, students)
    bias = rng.normal(self_bias, self_bias_sd, students)
    is_random = rng.permutation(students) < round(random_reviewers * students)

    def rate(expected):
        return np.clip(np.rint(expected + correlated(rng, len(expected), criteria, error_sd, halo)), *scale)

    seats = rng.permutation(students)
    shifts = rng.choice(np.arange(1, students), reviews, replace=False)
    done = rng.random(students * reviews) >= missing
    reviewer = np.tile(seats, reviews)[done]
    author = np.concatenate([np.roll(seats, shift) for shift in shifts])[done]
    scores = rate(proficiency[author] + leniency[reviewer, None])
    scores = np.where(is_random[reviewer, None], rng.integers(scale[0], scale[1] + 1, scores.shape), scores)
    if guessed is not None:
        scores[:, guessed] = rng.integers(scale[0], scale[1] + 1, len(scores))
    blank = rng.permuted(np.tile(np.arange(criteria) < criteria // 2, (len(scores), 1)), axis=1)
    scores[blank & (rng.random((len(scores), 1)) < half_filled)] = np.nan

    def table(role, authors, reviewers, ratings):
        return [
            dict(zip(COLUMNS, (ids[a], r, role, name, int(score)), strict=True))
            for a, r, review in zip(authors, reviewers, ratings.tolist(), strict=True)
            for name, score in zip(names, review, strict=True)
            if score == score
        ]

    rows = table("peer", author, [ids[r] for r in reviewer], scores)
    own = rate(proficiency + (leniency + bias)[:, None])
    if self_ratings:
        rows += table("self", range(students), ids, own)
    graded = rng.permutation(students)[:instructor_grades]
    marks = proficiency[graded] + correlated(rng, len(graded), criteria, instructor_sd, halo)
    rows += table("instructor", graded, ["staff"] * len(graded), np.clip(np.rint(marks), *scale))

    def gained(shift):
        """[student]: the points that a self-bias of `shift` adds, on average, within the scale."""
        fair = proficiency + leniency[:, None]
        return (mean_score(fair + shift, error_sd, scale) - mean_score(fair, error_sd, scale)).sum(axis=1)

    biases = self_bias + self_bias_sd * ndtri((np.arange(15) + 0.5) / 15)
    class_bias = float(np.mean([gained(each) for each in biases]))
    return SimulatedClass(
        rows, ids, names, proficiency, criteria * leniency, gained(bias[:, None]), is_random, class_bias
    )
