"""Guards the figures of docs/accuracy.md on real classes, which are not part of the project."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.grades.posteriors import consensus_of
from benchmarks.grades.review_quality import agreement_with_true_closeness
from benchmarks.grades.scoring import headline
from schemas.reading.exports import read_export
from worker.analysis.ratings.fit import fit_ratings

DATA = Path(__file__).parents[4] / "shared" / "data"
NAMES = ("essays", "homework", "r-coding", "structures", "networks-databases")

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the real classes are not here")


@pytest.fixture(scope="module")
def data_sets(sampler):
    return [
        [
            (each, consensus_of(each, fit_ratings(each, sampler)[0]))
            for each in read_export((DATA / f"{name}.csv").read_bytes()).review_sets
        ]
        for name in NAMES
    ]


def test_grades_beat_the_peer_mean_and_no_data_set_loses_much(data_sets):
    *ratios, held = np.transpose([headline(classes, 200 // len(classes)) for classes in data_sets]).round(2)
    # With no marks, with ten at random, and over the whole gradebook after the reading list.
    assert (np.exp(np.log(ratios).mean(axis=1)).round(2) <= [0.91, 0.81, 0.71]).all()
    assert (np.max(ratios, axis=1) <= [1.03, 1.03, 0.95]).all()
    assert ((held >= 0.85) & (held <= 0.95)).all()


def test_review_quality_follows_true_closeness_better_than_moodles_grade(data_sets):
    named = [classes for classes in data_sets if classes[0][0].reviewers]
    ours, moodle = np.transpose(
        [np.mean([agreement_with_true_closeness(*each) for each in classes], axis=0) for classes in named]
    )
    assert ours.mean() > moodle.mean() + 0.05
