"""Compares Peerlens's draws with JAGS's: `python -m benchmarks.goldin.agreement`."""

from dataclasses import dataclass

import numpy as np

from benchmarks.goldin.jags import jags_draws
from stan_models.goldin.deviance import dic
from stan_models.goldin.fit import fit_model
from stan_models.goldin.models import MODELS
from stan_models.runtime.effort import Effort
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.goldin import RUBRICS, graded_class
from worker.analysis.goldin.ratings import modelled_ratings

BATCHES = 20


@dataclass(frozen=True)
class Comparison:
    ours: np.ndarray
    jags: np.ndarray
    error: np.ndarray  # the Monte Carlo standard error of their difference

    @property
    def z(self):
        return (self.ours - self.jags) / self.error


def _statistics(data, means, rating_variance, knowledge, residual_variance, slope):
    result = dic(data, means, rating_variance, knowledge, residual_variance)
    return {
        "means": (data.centre + data.unit * means.mean(axis=0)).ravel(),
        "slopes": slope.mean(axis=0).ravel() * data.grade_unit / data.unit,
        "dic": np.array([result.total]),
        "effective_parameters": np.array([result.effective_parameters]),
    }


def _with_errors(data, *draws):
    """The statistics, and their variances by batch means."""
    batches = [
        _statistics(data, *batch) for batch in zip(*(np.split(each, BATCHES) for each in draws), strict=True)
    ]
    values = _statistics(data, *draws)
    return values, {
        name: np.var([batch[name] for batch in batches], axis=0, ddof=1) / BATCHES for name in values
    }


def compare(posterior, ratings, *, draws, thin):
    """Comparisons by name, and how far our formula's mean deviance is from JAGS's own, on JAGS's draws."""
    model, data, parameters = posterior.model, posterior.data, posterior.parameters
    blocks = [block for _, block in posterior.students()]
    ours, our_variance = _with_errors(
        data,
        np.concatenate([block.means for block in blocks], axis=1),
        parameters.rating_variance,
        np.hstack([block.knowledge for block in blocks]),
        parameters.residual_variance,
        parameters.slope,
    )
    nodes = jags_draws(model, ratings, draws=draws, thin=thin)
    means = nodes["mu_ipr"].reshape(len(nodes["mu"]), -1, len(data.count)).mT
    variance = np.expand_dims(1 / nodes["precision"], 1 if model.by_criterion else 2)
    likelihood = (means, variance, nodes["mu"], nodes["sigma"] ** 2)
    theirs, their_variance = _with_errors(data, *likelihood, nodes["beta"])
    result = dic(data, *likelihood)
    to_points = 2 * (data.count.sum(axis=0) @ np.log(data.unit) + len(data.graded) * np.log(data.grade_unit))
    deviance_gap = result.total - result.effective_parameters - nodes["deviance"].mean() - to_points
    comparisons = {
        name: Comparison(ours[name], theirs[name], np.sqrt(our_variance[name] + their_variance[name]))
        for name in ours
        if model.pooled or name != "slopes"  # 5.1a's is not identified
    }
    return comparisons, deviance_gap


def main():
    print("| Rubric | Model | DIC | JAGS | Error | pD | JAGS | Largest gap: means | slopes | RMS z |")
    with FitProcess() as process, process.job() as sampler:
        for rubric in RUBRICS:
            ratings = modelled_ratings(graded_class(rubric).review_set())
            for model in MODELS:
                data = ratings.summary(by_criterion=model.by_criterion)
                posterior = fit_model(model, data, sampler, 1, Effort(500, 2500, 1, 0.85)).draws
                found, _ = compare(posterior, ratings, draws=2500, thin=10)
                score, penalty = found["dic"], found["effective_parameters"]
                gaps = {name: f"{np.abs(each.ours - each.jags).max():.3f}" for name, each in found.items()}
                z = np.concatenate([each.z for each in found.values()])
                print(
                    f"| {rubric} | {model.name} | {score.ours[0]:.1f} | {score.jags[0]:.1f} "
                    f"| {score.error[0]:.1f} | {penalty.ours[0]:.1f} | {penalty.jags[0]:.1f} "
                    f"| {gaps['means']} | {gaps.get('slopes', '')} | {np.sqrt(np.mean(z**2)):.2f} |"
                )


if __name__ == "__main__":
    main()
