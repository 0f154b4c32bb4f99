"""False alarms and hits of the findings about the rubric: `python -m benchmarks.rubric_findings`."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.grades.posteriors import print_table
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.goldin import GRADE_PER_POINT, GradedClass, graded_class
from worker.analysis.ratings.fit import fit_ratings
from worker.analysis.rubric import rubric_part

# The criteria that each finding should name in a faulty class.
PLANTED = {
    "poorly_anchored": {"c1"},
    "criteria_differ_in_difficulty": {"c2"},
    "inconsistent_signs": {"c3"},
    "redundant_criteria": {"c4", "c5"},
}


def sound_class(seed, students=60):
    return graded_class(
        "distinct", seed, students, proficiency_correlation=0.5, missing=0.1, half_filled=0.05
    )


def faulty_class(seed, students=60):
    """c1 is guessed, c2 is a point harder, the instructor marks c3 down, and c5 asks what c4 does."""
    sound, rng = sound_class(seed, students), np.random.default_rng([seed, 2])

    def score(row):
        truth = sound.proficiency[int(row["author"][1:]) - 1]
        if row["role"] == "instructor":
            # From equal weights to 0, 1, -1, 1 and 0.
            return round(row["score"] + GRADE_PER_POINT * (truth @ [-1, 0, -2, 0, -1] + 16), 1)
        changed = {
            "c1": rng.normal(4.2, 1.2),
            "c2": row["score"] - 1,
            "c5": row["score"] - truth[4] + truth[3],
        }
        return int(np.clip(np.rint(changed.get(row["criterion"], row["score"])), 1, 7))

    return GradedClass([row | {"score": score(row)} for row in sound.rows], sound.proficiency)


def named_criteria(simulated, sampler):
    """The criteria that each finding names."""
    review_set = simulated.review_set("ratings")
    findings = rubric_part(review_set, fit_ratings(review_set, sampler)[0]).findings
    return {finding.code: set(finding.criteria) for finding in findings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=20)
    alarms, hits = Counter(), Counter()
    with FitProcess() as process:
        for seed in range(parser.parse_args().classes):
            with process.job() as sampler:
                alarms.update(named_criteria(sound_class(seed), sampler).keys())
                found = named_criteria(faulty_class(seed), sampler)
            hits.update(code for code, criteria in PLANTED.items() if criteria <= found.get(code, set()))
    codes = dict.fromkeys([*PLANTED, *alarms])
    rows = [[code, str(alarms[code]), str(hits[code]) if code in PLANTED else ""] for code in codes]
    print_table(["Finding", "Sound classes", "Planted and named"], rows)


if __name__ == "__main__":
    main()
