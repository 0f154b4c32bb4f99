from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from schemas.corrections import Corrections, apply_corrections
from schemas.review_set_codec import dump_review_set, load_review_set
from tests.schemas.reading_steps import CLASS, grades, read, scores

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.csv"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_a_stored_review_set_comes_back_the_same(example):
    review_set = read(
        example.read_bytes(), roster=[{"id": "s01", "name": "Zo\u00eb"}], instructor_scale="0:28"
    )
    loaded = load_review_set(dump_review_set(review_set))
    np.testing.assert_equal(asdict(loaded), asdict(review_set))
    assert (loaded.rubric, loaded.roster, loaded.findings) == (
        review_set.rubric,
        review_set.roster,
        review_set.findings,
    )
    assert dump_review_set(loaded) == dump_review_set(review_set)


def test_one_stored_by_the_first_release_opens_and_takes_corrections():
    """It was read from CLASS, with the marks 91 for a and 67.5 for b."""
    stored = load_review_set((Path(__file__).parent / "first_release_review_set.bin").read_bytes())
    corrected = apply_corrections(stored, Corrections({"c": 80, "d": 850}, overrides=("c",)))
    assert (scores(corrected), grades(corrected)) == (scores(read(CLASS)), {"a": 91, "b": 67.5, "c": 80})
    assert (corrected.held_marks, corrected.instructor_scale.high) == ({"d": 850}, 100)
