from hypothesis import given
from hypothesis import strategies as st
from marshmallow import Schema

from schemas.report.described_fields import choice, estimates_by_id, integer, many, number, one, texts
from schemas.report.validation import invalid_fields

Inner = Schema.from_dict({"count": integer(""), "total": number(""), "kind": choice(["a", "b"], "")})
Outer = Schema.from_dict(
    {"rows": many(Inner, ""), "row": one(Inner, ""), "names": texts(""), "by_id": estimates_by_id("")}
)

scalars = st.sampled_from([None, 1, 1.0, 2.5, True, float("nan"), "a", "c", []])
inner = st.dictionaries(st.sampled_from(["count", "total", "kind", "other"]), scalars, max_size=2)
estimates = st.sampled_from([{"mean": 1, "low": 0, "high": 2}, {"mean": 3, "low": 0, "high": 2}, None, 1])
documents = st.one_of(
    st.fixed_dictionaries({"rows": st.lists(inner | st.none(), max_size=3) | scalars}),
    st.fixed_dictionaries({"row": inner | scalars}),
    st.fixed_dictionaries({"names": st.lists(scalars, max_size=2) | scalars}),
    st.fixed_dictionaries({"by_id": st.dictionaries(st.sampled_from(["a", 1]), estimates) | scalars}),
)


@given(st.lists(documents, min_size=1, max_size=2))
def test_it_refuses_exactly_what_marshmallow_refuses(rows):
    refused = {name for row in rows for name in Outer().validate(row)}
    assert {name.split(".")[0] for name in invalid_fields(Outer(), rows)} == refused
