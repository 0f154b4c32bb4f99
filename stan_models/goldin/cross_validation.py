"""Predicts each grade from the other grades and everyone's ratings, the student's own included."""

from dataclasses import replace

import numpy as np

from stan_models.goldin.conditionals import in_blocks, predict_grades
from stan_models.goldin.data import Students
from stan_models.goldin.fit import Posterior, fit_model
from stan_models.runtime.sampler import Array, Sampler

FEWEST_GRADES = 5
FEWEST_EFFECTIVE_DRAWS = 400  # with 100, an influential grade's prediction was off by 0.1 standard deviations
MOST_REFITS = 10
MOST_UNGRADED = 300  # in a refit they only inform the class's means and spreads


def held_out_grades(posterior: Posterior, sampler: Sampler) -> Array:
    """[graded student], standardised; NaN where a refit did not converge.

    Importance sampling undoes one grade's pull on the posterior. Where that pull is too strong, as with few
    grades or an outlier, the model is fitted again without the grade.
    """
    data = posterior.data
    predictions = np.full(len(data.grade), np.nan)
    for block in in_blocks(data.graded, data):
        predictions[block] = _reweighted(posterior, block)
    influential = data.graded[np.isnan(predictions[data.graded])]
    for fold in range(min(len(influential), MOST_REFITS)):
        students = influential[fold::MOST_REFITS]
        predictions[students] = refitted(posterior, students, sampler)
    return predictions[data.graded]


def _reweighted(posterior: Posterior, students: Students) -> Array:
    mean, variance = predict_grades(posterior.parameters, posterior.data, students)
    surprise = (np.log(variance) + (posterior.data.grade[students] - mean) ** 2 / variance) / 2
    weights = np.exp(surprise - surprise.max(axis=0))
    weights /= weights.sum(axis=0)
    sound = 1 / (weights**2).sum(axis=0) >= FEWEST_EFFECTIVE_DRAWS
    return np.where(sound, (weights * mean).sum(axis=0), np.nan)


def refitted(posterior: Posterior, students: Students, sampler: Sampler) -> Array:
    """The predicted grades of `students`, from a fit that saw none of their grades."""
    data = posterior.data
    ungraded = np.random.default_rng(posterior.seed).permutation(np.flatnonzero(np.isnan(data.grade)))
    kept = np.union1d(data.graded, ungraded[:MOST_UNGRADED])
    hidden = replace(data.of(kept), grade=np.where(np.isin(kept, students), np.nan, data.grade[kept]))
    others = hidden.grade[hidden.graded]
    if np.ptp(others) == 0:  # as with full marks for all but one; a fit would drive the residual to zero
        return np.full(len(students), others[0])
    fit = fit_model(posterior.model, hidden, sampler, posterior.seed)
    mean, _ = predict_grades(fit.draws.parameters, hidden, np.searchsorted(kept, students))
    return np.where(fit.diagnostics.converged, mean.mean(axis=0), np.nan)


def cross_validated_rmse(posterior: Posterior, sampler: Sampler) -> float:
    """In grade points. NaN with too few grades, and for 5.1a, which knows nothing of a new intercept."""
    data = posterior.data
    if not posterior.model.pooled or len(data.graded) < FEWEST_GRADES:
        return np.nan
    errors = held_out_grades(posterior, sampler) - data.grade[data.graded]
    return float(np.sqrt(np.mean(errors**2))) * data.grade_unit


def baseline_rmse(posterior: Posterior) -> float:
    """The same for predicting each grade by the mean of the others."""
    grades = len(posterior.data.graded)
    return posterior.data.grade_unit * grades / (grades - 1) if grades >= FEWEST_GRADES else np.nan
