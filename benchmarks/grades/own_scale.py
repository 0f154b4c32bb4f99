"""Grades on the instructor's own scale. `python -m benchmarks.grades.own_scale FOLDER`"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.grades.accuracy import classes_in, is_rated
from benchmarks.grades.posteriors import consensus_of, print_table
from benchmarks.grades.scoring import revealing
from stan_models.runtime.fit_process import FitProcess
from worker.analysis.grades.marks import graded, ranking_view, rating_grades
from worker.analysis.participation import peer_means
from worker.analysis.rankings import analyse_rankings
from worker.analysis.ratings.fit import fit_ratings

REVEALED = (3, 5)
_REVEALS = 40


def graded_on_own_scale(review_set):
    own = not is_rated(review_set) or review_set.instructor_scale not in (None, review_set.total_scale)
    return own and np.isfinite(review_set.instructor_grades).sum() > max(REVEALED)


def grader(review_set, sampler):
    """A function from the class, with some of its marks, to its grades."""
    if is_rated(review_set):
        posterior = fit_ratings(review_set, sampler)[0]
        return partial(rating_grades, consensus=consensus_of(review_set, posterior))
    return partial(graded, view=ranking_view(review_set, analyse_rankings(review_set, sampler)[2]))


def squared_errors(review_set, grade, revealed, rng):
    """Ours, as announced, a line's through the peer means, the marks' mean's; and what our intervals hold."""
    marks, means, scale = review_set.instructor_grades, peer_means(review_set), review_set.instructor_scale
    for _ in range(_REVEALS):
        order = rng.permutation(np.flatnonzero(~np.isnan(marks + means)))
        shown, hidden = order[:revealed], order[revealed:]
        ours = grade(revealing(review_set, shown))
        design = np.column_stack([np.ones(len(means)), means - means[shown].mean()])
        line = np.clip(design @ np.linalg.lstsq(design[shown], marks[shown])[0], scale.low, scale.high)
        errors = [
            ours.mean - marks,
            ours.calibration.variance**0.5,
            line - marks,
            marks[shown].mean() - marks,
        ]
        low, high = ours.interval
        yield np.vstack([np.square(errors), (low <= marks) & (marks <= high)])[:, hidden]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rng, rows = np.random.default_rng(0), []
    with FitProcess() as process, process.job() as sampler:
        for name, review_sets in classes_in(parser.parse_args().folder, graded_on_own_scale):
            classes = [(each, grader(each, sampler)) for each in review_sets]
            for revealed in REVEALED:
                errors = [part for each in classes for part in squared_errors(*each, revealed, rng)]
                *squared, held = np.hstack(errors).mean(axis=1)
                rows.append([name, str(revealed), *(f"{each**0.5:.1f}" for each in squared), f"{held:.0%}"])
    header = ["Our RMSE", "Announced", "Least-squares line", "Mean of the revealed", "Intervals hold"]
    print_table(["Data set", "Revealed", *header], rows)


if __name__ == "__main__":
    main()
