"""Writes the simulated files in examples/: `python -m benchmarks.examples`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from tests.simulation.export_writers import as_csv
from tests.simulation.ratings import simulate_class, to_csv

CRITERIA = ("thesis", "evidence", "structure", "style")


def reviews_of(simulated):
    reviews = defaultdict(list)
    for row in simulated.rows:
        reviews[row["role"], row["author"], row["reviewer"]].append(row["score"])
    return sorted(reviews.items())


def essay_class():
    simulated = simulate_class(32, seed=4, criteria=len(CRITERIA), random_reviewers=0.06, instructor_grades=8)
    names = dict(zip(simulated.criteria, CRITERIA, strict=True))
    rows = sorted(simulated.rows, key=lambda row: (row["author"], row["role"], row["reviewer"]))
    return to_csv([{"assignment": "essay-1", **row, "criterion": names[row["criterion"]]} for row in rows])


def ranks(presenters=12):
    """[presenter, ranker], from merit, the ranker's noise, and a bias for their own talk."""
    rng = np.random.default_rng(4)
    seen = rng.normal(size=(presenters, 1)) + rng.normal(size=(presenters, presenters)) * rng.uniform(
        0.5, 1.5, presenters
    )
    seen += np.diag(rng.normal(1, 0.7, presenters))
    return (-seen).argsort(axis=0).argsort(axis=0) + 1


def ranking():
    rows = [("talks", f"s{a + 1:02d}", f"s{r + 1:02d}", rank) for (r, a), rank in np.ndenumerate(ranks().T)]
    return as_csv([("assignment", "author", "reviewer", "rank"), *rows])


def rank_matrix():
    header = ["", *(f"Ranker {number}" for number in range(1, len(ranks()) + 1))]
    return as_csv([header, *([f"Presenter {number}", *row] for number, row in enumerate(ranks(), 1))])


def sword():
    rng = np.random.default_rng(5)
    rows = [("Draft", "Writer", "Reviewer", "Flow", "Logic", "Insight", "Total", "Back Review", "Comment")]
    for draft, level in ((1, 3.9), (2, 4.6)):
        simulated = simulate_class(
            24, seed=5, criteria=3, reviews=5, level=level, half_filled=0, self_ratings=False
        )
        helpfulness = dict(zip(simulated.students, rng.normal(3.6, 0.6, 24), strict=True))
        for (_, author, reviewer), scores in reviews_of(simulated):
            rated = int(np.clip(np.rint(rng.normal(helpfulness[reviewer], 0.7)), 1, 5))
            rows.append((draft, author, reviewer, *scores, sum(scores), rated, "A simulated comment."))
    return as_csv(rows)


def cpr():
    rng = np.random.default_rng(6)
    simulated = simulate_class(
        29, seed=6, criteria=1, reviews=3, scale=(1, 10), level=6.5, proficiency_sd=1.4, leniency_sd=0.8
    )
    rows = [("Stage", "Author", "Reviewer", "Text Rating", "Reference Rating")]
    for student, leniency in zip(simulated.students, simulated.leniency, strict=True):
        for text, reference in (("low", 3), ("middle", 6), ("high", 9)):
            rating = int(np.clip(np.rint(rng.normal(reference + leniency, 0.8)), 1, 10))
            rows.append(("Calibration", f"sample-{text}", student, rating, reference))
    stages = {"peer": "Peer review", "self": "Self-assessment"}
    rows += [
        (stages[role], author, reviewer, score, "")
        for (role, author, reviewer), [score] in reviews_of(simulated)
    ]
    return as_csv(rows)


EXAMPLES = {"class": essay_class, "ranking": ranking, "matrix": rank_matrix, "sword": sword, "cpr": cpr}

if __name__ == "__main__":
    for name, write in EXAMPLES.items():
        (Path(__file__).parents[1] / "examples" / f"{name}.csv").write_bytes(write())
