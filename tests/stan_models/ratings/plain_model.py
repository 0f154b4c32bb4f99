"""The rating model as the docs state it, with nothing integrated out by hand: one dense Gaussian."""

import numpy as np
from scipy import linalg, stats

from schemas.reading.exports import read_rows
from stan_models.ratings.compression import compress
from stan_models.ratings.moments import estimate_variances
from stan_models.ratings.sampling import covariances_for
from stan_models.ratings.stan_input import StanInput
from tests.simulation.ratings import simulate_class
from worker.analysis.ratings.fit import ratings_to_fit


def problem_of(rows):
    return StanInput(ratings_to_fit(read_rows(rows).review_sets[0]))


def simulated_problem(students, **settings):
    return problem_of(simulate_class(students, self_ratings=False, **settings).rows)


class PlainModel:
    """One row per score: score = level + proficiency + leniency + error."""

    def __init__(self, stan_input, variances, column=0):
        design = stan_input.design
        review, criterion = np.nonzero(design.observed)
        author = design.author[review]
        self.scores = stan_input.scores[design.observed]
        self.levels = np.eye(design.criteria)[criterion]
        self.with_proficiency = np.kron(np.eye(design.authors), variances.proficiency[column])[
            :, author * design.criteria + criterion
        ]
        self.proficiency_variance = np.diag(variances.proficiency[column])
        self.leniency_variance = variances.leniency[column]
        pairs = np.ix_(criterion, criterion)
        self.covariance = (author[:, None] == author) * variances.proficiency[column][pairs]
        self.covariance += (review[:, None] == review) * variances.error[column][pairs]
        if design.reviewer is not None:
            reviewer = design.reviewer[review]
            self.with_leniency = variances.leniency[column] * np.eye(design.reviewers)[:, reviewer]
            self.covariance += (reviewer[:, None] == reviewer) * variances.leniency[column]

    def log_likelihood(self):
        """With a flat prior on the levels."""
        root = linalg.cholesky(self.covariance, lower=True)
        levels, scores = (
            linalg.solve_triangular(root, each, lower=True) for each in (self.levels, self.scores)
        )
        residual = scores - levels @ linalg.lstsq(levels, scores)[0]
        determinants = 2 * np.log(np.diag(root)).sum() + np.linalg.slogdet(levels.T @ levels)[1]
        return -(determinants + residual @ residual) / 2

    def posteriors(self):
        """Means and variances of the levels, proficiency with its level, and leniency."""
        wide = 1e5  # as good as flat
        covariance = self.covariance + wide * self.levels @ self.levels.T
        with_level = wide * self.levels.T
        authors = len(self.with_proficiency) // len(with_level)
        for with_scores, prior_variance in [
            (with_level, wide),
            (
                self.with_proficiency + np.tile(with_level, (authors, 1)),
                wide + np.tile(self.proficiency_variance, authors),
            ),
            (self.with_leniency, self.leniency_variance),
        ]:
            gain = linalg.solve(covariance, with_scores.T).T
            yield gain @ self.scores, prior_variance - (gain * with_scores).sum(axis=1)


def log_prior(priors, point):
    """Of either program's parameters."""

    def gamma(value, rate):
        return stats.gamma.logpdf(value, priors["deviation_shape"], scale=1 / rate).sum()

    def free(name, rate):
        factor = point[f"{name}_factor"]
        powers = len(factor) - np.arange(1, len(factor) + 1) + 2 * priors["correlation_shape"] - 2
        return gamma(point[f"{name}_sd"], rate / priors["spread"]) + powers @ np.log(np.diag(factor))

    def of_factors(name, rate):
        loadings = priors[f"{name}_axes"] @ point[f"{name}_on_axes"]
        return (
            stats.norm.logpdf(loadings).sum()
            + stats.norm.logpdf(loadings, loadings.mean(axis=0), priors["loading_spread"]).sum()
            + gamma(np.diag(point[f"{name}_on_axes"]), rate / priors[f"{name}_spread"])
            + gamma(np.append(point[f"{name}_own_sd"], point[f"{name}_pair_sd"]), priors["own_rate"])
        )

    rates, covariance = priors["deviation_rate"], free if "error_sd" in point else of_factors
    leniency = gamma(point["leniency_sd"], rates[2] / priors["leniency_spread"])
    return covariance("proficiency", rates[0]) + covariance("error", rates[1]) + leniency


def centre_of(stan_input, covariances):
    moments = estimate_variances(stan_input.design, stan_input.scores, stan_input.overall)
    return covariances.variances(covariances.parameters(moments))


def stan_data(stan_input, covariances=None, **settings):
    covariances = covariances or covariances_for(stan_input)
    centre, rng = centre_of(stan_input, covariances), np.random.default_rng(0)
    return covariances.priors() | compress(stan_input, covariances, centre, rng, **settings)
