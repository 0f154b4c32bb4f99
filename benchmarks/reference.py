"""Rewrites the docs' field tables and the example report from the code: `python -m benchmarks.reference`."""

import json
from collections.abc import Iterator
from pathlib import Path

from marshmallow import Schema, fields, validate

from schemas.options import load_options
from schemas.reading.exports import read_rows
from schemas.report.course import CourseViewSchema
from schemas.report.document import ReportSchema
from schemas.report.estimate import EstimateField
from stan_models.runtime.fit_process import FitProcess
from worker.analysis.report import analyse

DOCS = Path(__file__).parents[1] / "docs"
SCHEMAS = {"report.md": ReportSchema(), "course.md": CourseViewSchema()}
FIRST_HEADING = "### Top level\n"
TYPES = {
    EstimateField: "estimate",
    fields.Nested: "object",
    fields.Boolean: "boolean",
    fields.Integer: "integer",
    fields.Float: "number",
    fields.String: "text",
}
# By author, the scores from the next three in the list.
EXAMPLE_SCORES = {"ada": (6, 7, 6), "ben": (2, 5, 3), "cy": (4, 5, 4), "dee": (6, 3, 5), "eve": (3, 3, 2)}


def type_of(field: fields.Field) -> str:
    if isinstance(field, fields.List):
        return f"list of {type_of(field.inner)}s"
    if isinstance(field, fields.Dict):
        return f"{type_of(field.value_field)} by key" if field.value_field else "object"
    return TYPES[type(field)]


def objects_in(schema: Schema, path: str = "") -> Iterator[tuple[str, Schema]]:
    yield path, schema
    for name, field in schema.fields.items():
        inner, suffix = (field.inner, "[]") if isinstance(field, fields.List) else (field, "")
        if isinstance(inner, fields.Nested):
            yield from objects_in(inner.schema, f"{path}.{name}{suffix}".lstrip("."))


def table_of(schema: Schema) -> str:
    lines = ["| Field | Type | Meaning |", "|---|---|---|"]
    for name, field in sorted(schema.fields.items(), key=lambda item: item[0] != "id"):
        meaning = field.metadata["description"]
        if isinstance(field.validate, validate.OneOf):
            meaning += f" One of {', '.join(f'`{choice}`' for choice in field.validate.choices)}."
        lines.append(f"| `{name}` | {type_of(field)} | {meaning} |")
    return "\n".join(lines)


def field_tables(schema: Schema) -> str:
    """Objects of one shape share a table."""
    headings: dict[str, list[str]] = {}
    for path, inner in objects_in(schema):
        headings.setdefault(table_of(inner), []).append(f"`{path}`" if path else "Top level")
    return "\n".join(f"### {', '.join(paths)}\n\n{table}\n" for table, paths in headings.items())


def example_report() -> str:
    names = list(EXAMPLE_SCORES)
    rows = [
        {"author": author, "reviewer": names[(place + step) % len(names)], "score": score}
        for place, author in enumerate(names)
        for step, score in enumerate(EXAMPLE_SCORES[author], start=1)
    ]
    (review_set,) = read_rows(rows, load_options({"course": "bio-101", "assignment": "lab-1"})).review_sets
    with FitProcess() as process, process.job() as sampler:
        return json.dumps(analyse(review_set, sampler), indent=1) + "\n"


if __name__ == "__main__":
    for page, schema in SCHEMAS.items():
        prose = (DOCS / page).read_text(encoding="utf-8").partition(FIRST_HEADING)[0]
        (DOCS / page).write_text(prose + field_tables(schema), encoding="utf-8")
    (DOCS / "example-report.json").write_text(example_report(), encoding="utf-8")
