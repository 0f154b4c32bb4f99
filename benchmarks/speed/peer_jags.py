"""The rating model in JAGS."""

from pathlib import Path

import numpy as np

from benchmarks.jags import run_jags
from benchmarks.speed.peer_main import DRAWS, WARMUP, run


def fit(data):
    criteria = len(data["spread"])
    complete = data["observed"].all(axis=1, keepdims=True)
    review, criterion = np.nonzero(data["observed"] & ~complete)
    values = {name: data[name] for name in ("authors", "reviewers", "unit", "leniency_spread")} | {
        "criteria": criteria,
        "reviews": len(complete),
        "identity": np.eye(criteria),
        "overall": data["rotation"].T * data["spread"] ** 2 @ data["rotation"],
        "author": data["author"] + 1,
        "reviewer": data["reviewer"] + 1,
        "scores": np.where(complete, data["scores"], np.nan),
        "partial_scores": len(review),
        "partial_score": data["scores"][review, criterion],
        "partial_review": review + 1,
        "partial_criterion": criterion + 1,
    }
    kept = ("level", "proficiency_covariance", "error_covariance", "leniency_sd", "total")
    model = Path(__file__).with_name("ratings.bug")
    seconds, draws = run_jags(model, values, kept, warmup=WARMUP, draws=DRAWS, modules=["glm"])
    for name in ("proficiency_covariance", "error_covariance"):
        draws[name] = draws[name].reshape(-1, DRAWS, criteria, criteria)
    return seconds, draws


if __name__ == "__main__":
    run(fit)
