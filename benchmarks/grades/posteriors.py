"""Rating fits for the benchmarks, kept on request so that a second run takes seconds."""

import argparse
import hashlib
import pickle
from contextlib import contextmanager
from pathlib import Path

from stan_models.runtime.fit_process import FitProcess
from worker.analysis.grades.class_model import ClassModel
from worker.analysis.grades.consensus import find_consensus
from worker.analysis.ratings.fit import fit_ratings


def parser_with_cache(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cache", type=Path, help="a private folder in which to keep the fits")
    return parser


@contextmanager
def fitter(cache: Path | None):
    """Gives a function from a review set to its RatingPosterior."""
    with FitProcess() as process, process.job() as sampler:

        def fit(review_set):
            if cache is None:
                return fit_ratings(review_set, sampler)[0]
            peer = review_set.peer
            arrays = (peer.author, peer.reviewer, peer.scores, review_set.weights)
            key = repr((review_set.authors, review_set.reviewers, [array.tolist() for array in arrays]))
            path = cache / hashlib.sha256(key.encode()).hexdigest()
            if not path.exists():
                cache.mkdir(parents=True, exist_ok=True)
                path.write_bytes(pickle.dumps(fit_ratings(review_set, sampler)[0]))
            return pickle.loads(path.read_bytes())

        yield fit


def consensus_of(review_set, posterior):
    return find_consensus(review_set, ClassModel.of(review_set, posterior))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
