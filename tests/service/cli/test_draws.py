import json
import stat
import warnings

import numpy as np
import pytest
from click.testing import CliRunner

from service.cli import main
from tests.simulation.ratings import simulate_class, to_csv

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # its notice of a coming release
    import arviz

RATINGS = to_csv(simulate_class(20, criteria=2, instructor_grades=20).rows)
RANKINGS = to_csv(
    [
        {"reviewer": f"s{ranker}", "author": f"s{author}", "rank": place}
        for ranker in range(6)
        for place, author in enumerate(np.argsort(np.random.default_rng(ranker).normal(range(6))), 1)
    ]
)


def assert_agree(draws, estimates, scale=None):
    """The rating model's intervals are normal ones, so they meet the quantiles within Monte Carlo error."""
    over, reported = ("chain", "draw"), np.array([list(estimate.values()) for estimate in estimates])
    drawn = np.column_stack([draws.mean(over), *draws.quantile([0.05, 0.95], over)])
    drawn = drawn.clip(scale["low"], scale["high"]) if scale else drawn
    assert drawn[:, 0] == pytest.approx(reported[:, 0], abs=1e-3)
    assert (np.abs(drawn - reported) < 0.3 * draws.std(over).values[:, None]).all()


@pytest.mark.parametrize(
    ("export", "model", "of_reviewers"),
    [
        (RATINGS, "ratings", ["leniency", "self_bias"]),
        (RANKINGS, "bayesrank", ["noise", "self_bias"]),
        (RANKINGS, "bayerank", ["noise"]),
        (RATINGS, "goldin-5.1b", []),
        (RATINGS, "goldin-5.2b", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arviz_opens_the_draws_and_agrees_with_the_report(tmp_path, export, model, of_reviewers):
    path = tmp_path / "posterior.nc"
    arguments = ["report", "-", "--model", model, "--output", "-", "--draws", str(path)]
    result = CliRunner().invoke(main, arguments, input=export, catch_exceptions=False)
    report = json.loads(result.stdout)
    posterior = arviz.from_netcdf(path).posterior.load()

    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert posterior.proficiency.dims == ("chain", "draw", "student")
    assert list(posterior.student) == [student["id"] for student in report["students"]]
    assert float(arviz.rhat(posterior, var_names="proficiency").proficiency.max()) < 1.05
    reported = [student["proficiency"] for student in report["students"]]
    assert_agree(posterior.proficiency, reported, report["total_scale"])
    for name in of_reviewers:
        known = {each["id"]: each[name] for each in report["reviewers"] if each[name]}
        assert_agree(posterior[name].sel(reviewer=list(known)), known.values())
