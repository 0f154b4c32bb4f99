from typing import Literal, TypedDict

from hypothesis import given
from hypothesis import strategies as st

from schemas.report.estimate import Estimate
from schemas.report.typed_schemas import schema_of
from schemas.report.validation import invalid_fields


class InnerJson(TypedDict):
    count: int | None
    total: float
    kind: Literal["a", "b"]


class OuterJson(TypedDict):
    rows: list[InnerJson]
    row: InnerJson | None
    names: list[str]
    by_id: dict[str, Estimate | None] | None


Outer = schema_of(OuterJson)

scalars = st.sampled_from([None, 1, 1.0, 2.5, True, float("nan"), "a", "c", []])
inner = st.dictionaries(st.sampled_from(["count", "total", "kind", "other"]), scalars, max_size=2)
estimates = st.sampled_from([{"mean": 1, "low": 0, "high": 2}, {"mean": 3, "low": 0, "high": 2}, None, 1])
documents = st.one_of(
    st.fixed_dictionaries({"rows": st.lists(inner | st.none(), max_size=3) | scalars}),
    st.fixed_dictionaries({"row": inner | scalars}),
    st.fixed_dictionaries({"names": st.lists(scalars, max_size=2) | scalars}),
    st.fixed_dictionaries({"by_id": st.dictionaries(st.sampled_from(["a", 1]), estimates) | scalars}),
)


def test_a_schema_holds_a_document_to_its_type():
    estimate = {"mean": 1, "low": 0, "high": 2}
    right = {"rows": [{"count": None, "total": 2.5, "kind": "a"}], "row": None, "by_id": {"a": estimate}}
    wrong = {
        "rows": [{"count": 1.5, "total": None, "kind": "c"}],
        "names": None,
        "by_id": {"a": 1},
        "extra": 1,
    }
    assert list(invalid_fields(Outer(), [right])) == []
    assert set(invalid_fields(Outer(), [wrong])) == {
        "rows.count",
        "rows.total",
        "rows.kind",
        "names",
        "by_id",
        "extra",
    }


@given(st.lists(documents, min_size=1, max_size=2))
def test_it_refuses_exactly_what_marshmallow_refuses(rows):
    refused = {name for row in rows for name in Outer().validate(row)}
    assert {name.split(".")[0] for name in invalid_fields(Outer(), rows)} == refused
