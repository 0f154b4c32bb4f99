from pathlib import Path

import pytest

from benchmarks.fit_check import checked, simulated_review_set
from schemas.reading.exports import read_export

HOMEWORK = Path(__file__).parents[5] / "shared" / "data" / "homework.csv"


@pytest.mark.parametrize("settings", [{"criteria": 1}, {"criteria": 3, "scale": (0, 10), "level": 5}])
def test_a_class_simulated_from_the_model_passes(sampler, settings):
    part = checked(simulated_review_set(80, seed=0, **settings), sampler)
    check = part.sections["fit_check"]
    assert check["describes_class"]
    assert not part.findings
    for histogram in (check["scores"], check["disagreement"]):
        assert sum(row["observed"] for row in histogram) == pytest.approx(1, abs=1e-3)
        assert all(abs(row["observed"] - row["expected"]["mean"]) < 0.08 for row in histogram)


def test_reviewers_who_give_only_the_ends_of_the_scale_fail(sampler):
    review_set = simulated_review_set(60, seed=0, criteria=1)
    review_set.peer.scores[review_set.peer.reviewer % 2 == 0] = 7
    part = checked(review_set, sampler)
    assert not part.sections["fit_check"]["describes_class"]
    assert "of the scores are at 7" in part.findings[0].message


@pytest.mark.skipif(not HOMEWORK.exists(), reason="needs the real classes")
def test_it_fires_on_a_real_class_whose_scores_pile_up_at_the_top(sampler):
    [finding] = checked(read_export(HOMEWORK.read_bytes()).review_sets[0], sampler).findings
    assert "of the scores are at 10" in finding.message
