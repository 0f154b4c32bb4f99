"""How often the paper's pattern appears in simulated classes: `python -m benchmarks.goldin.pattern`."""

import argparse

import numpy as np

from stan_models.goldin.fit import fit_model
from stan_models.goldin.models import MODELS
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.goldin import RUBRICS, graded_class
from worker.analysis.estimates import estimates
from worker.analysis.goldin.conclusion import CLEAR_LEAD, criteria_are_distinct
from worker.analysis.goldin.ratings import modelled_ratings
from worker.analysis.goldin.result import PAPER_LEVEL, sign_of


def outcomes(rubric, seed, sampler):
    ratings = modelled_ratings(graded_class(rubric, seed).review_set())
    fits = [
        fit_model(model, ratings.summary(by_criterion=model.by_criterion), sampler, 1) for model in MODELS
    ]
    unpooled, pooled, apart = (fit.draws.dic() for fit in fits)
    signs = [
        [sign_of(slope) for slope in estimates(fit.draws.parameters.slope[:, 0], level=PAPER_LEVEL)]
        for fit in fits
    ]
    return {
        "All three converge": all(fit.diagnostics.converged for fit in fits),
        "5.1b's DIC is below 5.1a's": pooled.total < unpooled.total,
        "... in the ratings' part alone": pooled.ratings < unpooled.ratings,
        "5.2b's DIC is below 5.1b's": apart.total < pooled.total,
        f"... by more than {CLEAR_LEAD:g}": apart.total < pooled.total - CLEAR_LEAD,
        "The ratings alone show distinct criteria": criteria_are_distinct(ratings, pooled, apart),
        "5.1a's slope is significant": signs[0] != [0],
        "5.1b's slope is significant": signs[1] != [0],
        "5.2b has a slope with a negative mean": fits[2].draws.parameters.slope.mean(axis=0).min() < 0,
        "... that is significant": -1 in signs[2],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=50)
    parser.add_argument("--rubric", choices=RUBRICS, action="append")
    arguments = parser.parse_args()
    with FitProcess() as process:
        for rubric in arguments.rubric or RUBRICS:
            with process.job() as sampler:
                classes = [outcomes(rubric, seed, sampler) for seed in range(arguments.classes)]
            print(f"{rubric} criteria, {len(classes)} classes")
            for outcome in classes[0]:
                print(f"| {outcome} | {np.sum([each[outcome] for each in classes])} |")


if __name__ == "__main__":
    main()
