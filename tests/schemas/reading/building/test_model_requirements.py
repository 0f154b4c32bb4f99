import pytest

from schemas import limits
from tests.schemas.reading_steps import CLASS, read, refusal

RANKS = "author,reviewer,rank\na,r,1\nb,r,2\nc,r,3\n"


@pytest.mark.parametrize(
    ("limit", "size", "content"), [("MAX_RESULTS", 8, CLASS), ("MAX_STUDENTS_BEYOND_DEFAULT_MODEL", 3, RANKS)]
)
def test_a_class_too_large_to_fit_is_refused_while_reading(monkeypatch, limit, size, content):
    monkeypatch.setattr(limits, limit, size)
    read(content)
    monkeypatch.setattr(limits, limit, size - 1)
    assert refusal(content).code == "too_large"
