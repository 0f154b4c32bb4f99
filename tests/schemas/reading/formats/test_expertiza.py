import pytest

from tests.schemas.reading.formats.test_canvas import CASES
from tests.schemas.reading_steps import findings, read, scores
from tests.simulation.export_writers import as_csv, expertiza

REVIEWS = [("Team A", "u1", [4, 5, 3]), ("Team B", "u2", [1, " ", 3]), ("Team C", "u3", [5, 5, 5])]


@pytest.mark.parametrize("delimiter", ",\t |")
def test_dividers_set_the_round_and_the_kind(delimiter):
    later = [
        ("Round 1 - SelfReviewResponseMap", *["---"] * 5),
        ("Team A", "u4", "Flow", 1, " ", 5),
        ("Round Nil - TeammateReviewResponseMap", *["---"] * 5),
        ("u1", "u2", "Helped?", 9, " ", 1),
        ("Round 2 - ReviewResponseMap", *["---"] * 5),
        *((team, "u9", "Better?", 7, " ", 2) for team, _, _ in REVIEWS),
    ]
    content = expertiza(REVIEWS, delimiter=delimiter) + as_csv(later, delimiter=delimiter)
    first, last = read(content, round="1"), read(content)
    assert (scores(first)["Team B", "u2"], scores(first, "own")) == (
        [1, None, 3],
        {("Team A", "u4"): [5, None, None]},
    )
    assert (last.assignment, last.round, [criterion.label for criterion in last.rubric]) == (
        "Drafts",
        "2",
        ["Better?"],
    )
    assert "TeammateReviewResponseMap" in findings(last)["questions_skipped"].message


def test_accents_need_no_option():
    review_set = read((CASES / "expertiza-utf8.csv").read_bytes())
    assert (review_set.authors[0], review_set.rubric[0].label) == ("Équipe_0", "Clarté du résumé")
