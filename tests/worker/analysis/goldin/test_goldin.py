from dataclasses import replace

import numpy as np
import pytest

from schemas.report.goldin import GoldinJson
from schemas.report.typed_schemas import schema_of
from stan_models.runtime.convergence import Diagnostics
from tests.simulation.goldin import GRADE_PER_POINT, GradedClass, graded_class
from worker.analysis.goldin import analyse_goldin
from worker.analysis.participation import peer_means


def analysed(review_set, sampler):
    part, totals = analyse_goldin(review_set, sampler)
    assert schema_of(GoldinJson)().validate(part.sections["goldin"]) == {}
    assert np.isfinite(totals).all()
    return part, totals


def rescored(simulated, score_of):
    rows = [row | {"score": score_of(row)} if row["role"] == "peer" else row for row in simulated.rows]
    return GradedClass(rows, simulated.proficiency)


def codes(part):
    return {finding.code for finding in part.findings}


@pytest.fixture(scope="module")
def distinct():
    return graded_class("distinct", students=60, graded=45, criteria=3)


@pytest.fixture(scope="module")
def compared(distinct, sampler):
    return analysed(distinct.review_set(), sampler)


def test_distinct_criteria_support_5_2b(compared):
    goldin, fit = compared[0].sections["goldin"], compared[0].sections["fit"]
    unpooled, pooled, apart = goldin["models"]
    assert apart["dic"] < pooled["dic"] < unpooled["dic"]
    assert goldin["supported"] == apart["model"] == "goldin-5.2b"
    assert (fit["model"], fit["converged"], fit["dic"]) == ("goldin", True, apart["dic"])
    assert "keep the criteria apart" in goldin["conclusion"]


def test_only_the_pooled_models_find_a_slope_and_predict(compared):
    goldin = compared[0].sections["goldin"]
    unpooled, pooled, apart = goldin["models"]
    assert (unpooled["slopes"][0]["significant"], unpooled["cross_validated_rmse"]) == (False, None)
    slope = pooled["slopes"][0]
    assert slope["significant"]
    assert slope["estimate"]["low"] < 3 * GRADE_PER_POINT < slope["estimate"]["high"]
    assert [slope["criterion"] for slope in apart["slopes"]] == ["c1", "c2", "c3"]
    assert 2.5 < pooled["cross_validated_rmse"] < goldin["baseline_rmse"]
    assert goldin["instructor_grades"] == 45


def test_proficiency_is_the_sum_of_the_criteria_for_graded_and_ungraded_students(compared, distinct):
    part, totals = compared
    sums = [sum(each["mean"] for each in student.values()) for student in part.students["criteria"]]
    assert totals.mean(axis=0) == pytest.approx(sums, abs=0.01)
    assert np.sqrt(np.mean((sums - distinct.proficiency.sum(axis=1)) ** 2)) < 1.1


def test_collinear_criteria_support_5_1b(sampler):
    review_set = graded_class("collinear", students=60, proficiency_correlation=1.0).review_set()
    part, _ = analysed(review_set, sampler)
    assert part.sections["goldin"]["supported"] == "goldin-5.1b"
    assert set(part.students["criteria"][0].values()) == {None}
    assert "criteria_averaged" in codes(part)


def test_a_lead_that_comes_from_different_levels_is_not_read_as_distinct_criteria(sampler):
    simulated = graded_class("collinear", students=60, proficiency_correlation=1.0)
    shifted = rescored(simulated, lambda row: row["score"] + 3 * (row["criterion"] == "c4"))
    goldin = analysed(shifted.review_set(scale="1:10"), sampler)[0].sections["goldin"]
    assert goldin["supported"] == "goldin-5.2b"
    assert "does not show that the criteria measure different things" in goldin["conclusion"]


def test_single_reviews_give_no_verdict_on_the_criteria(sampler):
    simulated = graded_class("distinct", criteria=3)
    kept = {row["author"]: row["reviewer"] for row in simulated.rows if row["role"] == "peer"}
    rows = [row for row in simulated.rows if row["role"] != "peer" or row["reviewer"] == kept[row["author"]]]
    goldin = analysed(replace(simulated, rows=rows).review_set(), sampler)[0].sections["goldin"]
    assert "cannot be told from noise" in goldin["conclusion"]


@pytest.mark.parametrize("model", ["goldin-5.1a", "goldin-5.2b"])
def test_totals_follow_the_rubrics_weights(model, distinct, sampler):
    rubric = [{"id": "c1", "weight": 5}, {"id": "c2", "weight": 1}, {"id": "c3", "weight": 0}]
    review_set = distinct.review_set(model, rubric=rubric)
    part, totals = analysed(review_set, sampler)
    shrinkage, _ = np.polyfit(peer_means(review_set), totals.mean(axis=0), 1)
    assert shrinkage == pytest.approx(1 if model == "goldin-5.1a" else 0.8, abs=0.12)
    assert np.corrcoef(peer_means(review_set), totals.mean(axis=0))[0, 1] > 0.97
    assert totals.mean() == pytest.approx(peer_means(review_set).mean(), abs=0.1)
    assert "criteria_not_modelled" in codes(part)
    assert part.sections["goldin"]["supported"] is None


def test_results_do_not_depend_on_the_units_of_scores_and_grades(compared, distinct, sampler):
    rows = [row | {"score": row["score"] * (100 if row["role"] == "peer" else 0.1)} for row in distinct.rows]
    review_set = replace(distinct, rows=rows).review_set(
        "goldin-5.2b", scale="100:700", instructor_scale="0:10"
    )
    part, totals = analysed(review_set, sampler)
    assert totals.mean(axis=0) / 100 == pytest.approx(compared[1].mean(axis=0), abs=0.1)
    scaled, plain = part.sections["goldin"]["models"][0], compared[0].sections["goldin"]["models"][2]
    assert [1000 * slope["estimate"]["mean"] for slope in scaled["slopes"]] == pytest.approx(
        [slope["estimate"]["mean"] for slope in plain["slopes"]], abs=0.2
    )
    assert 10 * scaled["cross_validated_rmse"] == pytest.approx(plain["cross_validated_rmse"], rel=0.02)


def test_a_constant_criterion_and_an_unreviewed_student_are_left_out(sampler):
    simulated = rescored(
        graded_class("distinct"), lambda row: 7 if row["criterion"] == "c2" else row["score"]
    )
    rows = [row for row in simulated.rows if (row["author"], row["role"]) != ("s01", "peer")]
    part, _ = analysed(replace(simulated, rows=rows).review_set("goldin-5.2b"), sampler)
    model = part.sections["goldin"]["models"][0]
    assert [slope["criterion"] for slope in model["slopes"]] == ["c1", "c3", "c4", "c5"]
    assert model["students"][0]["id"] == "s02"
    assert set(part.students["criteria"][0].values()) == {None}
    assert part.students["criteria"][1]["c2"] == {"mean": 7, "low": 7, "high": 7}


def test_equal_grades_give_no_slopes(sampler):
    review_set = replace(graded_class("collinear").review_set(), instructor_grades=np.full(29, 80.0))
    part, _ = analysed(review_set, sampler)
    assert part.sections["fit"]["converged"]
    for model in part.sections["goldin"]["models"]:
        assert {slope["estimate"] for slope in model["slopes"]} == {None}
    assert "slopes_unknown" in codes(part)


def test_identical_scores_need_no_fit():
    part, totals = analysed(rescored(graded_class("collinear"), lambda _: 6).review_set(), sampler=None)
    assert part.sections["goldin"]["models"] == []
    assert (totals == 24).all()


def test_an_unconverged_fit_draws_no_conclusion(sampler, monkeypatch):
    monkeypatch.setattr("stan_models.runtime.convergence.MAX_ATTEMPTS", 1)
    monkeypatch.setattr("stan_models.goldin.fit.diagnose", lambda *_: Diagnostics(1.3, 20, True, 0, 2000))
    part, _ = analysed(graded_class("collinear", graded=4).review_set(), sampler)
    assert part.sections["goldin"]["supported"] is None
    assert part.sections["goldin"]["conclusion"].startswith("No conclusion can be drawn")
    assert "not_converged" in codes(part)
