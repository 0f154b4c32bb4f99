"""Fits the models as the paper writes them, rating by rating, with the `jags` command."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.jags import run_jags
from stan_models.goldin.models import INTERCEPT_SHARE_SHAPE, PRIORS

MONITORED = ("mu_ipr", "precision", "mu", "sigma", "beta", "deviance")


def _data(model, ratings):
    """Centred and scaled here once more, so that the comparison covers that step too."""
    axis = 0 if model.by_criterion else None
    scores = (ratings.scores - np.nanmean(ratings.scores, axis)) / np.nanstd(ratings.scores, axis)
    review, criterion = np.nonzero(~np.isnan(scores))
    graded = np.flatnonzero(~np.isnan(ratings.grades))
    grades = ratings.grades[graded]
    return asdict(PRIORS) | {
        "share_shape": INTERCEPT_SHARE_SHAPE,
        "ratings": len(review),
        "students": len(ratings.grades),
        "criteria": scores.shape[1],
        "grades": len(graded),
        "student": ratings.student[review] + 1,
        "criterion": criterion + 1,
        "IPR": scores[review, criterion],
        "graded": graded + 1,
        "Y": (grades - grades.mean()) / grades.std(),
    }


def jags_draws(model, ratings, *, draws, thin):
    """Each monitored node's draws [draw, element], one chain after another; matrices column by column."""
    program = Path(__file__).with_name(f"{model.program.stem}.bug")
    _, nodes = run_jags(
        program, _data(model, ratings), MONITORED, warmup=1000, draws=draws, thin=thin, modules=["dic"]
    )
    return {name: np.vstack(chains) for name, chains in nodes.items()}
