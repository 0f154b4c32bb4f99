import copy
import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.options import load_options
from schemas.reading.exports import read_export, read_rows
from service.pages.gradebook import gradebook_csv
from service.pages.tables import report_csv, reviews_csv
from tests.service.pages.classes import HOSTILE_NAMES, changed, csv_rows, entry, rating_class


def test_the_csv_has_one_row_per_author_with_the_reports_numbers(any_report):
    rows = csv_rows(report_csv(any_report))
    assert [row["id"] for row in rows] == [student["id"] for student in any_report["students"]]
    student = any_report["students"][0]
    assert float(rows[0]["proficiency_low"]) == student["proficiency"]["low"]
    for key, estimate in (student["criteria"] or {}).items():
        assert rows[0][f"criterion[{key}]"] == (str(estimate["mean"]) if estimate else "")


def test_the_reviews_read_back_as_the_ratings_and_grades_that_went_in(rating_report):
    rows, options = rating_class()
    (given,) = read_rows(rows, load_options(options)).review_sets
    (again,) = read_export(reviews_csv(rating_report), load_options(options)).review_sets
    for role in ("peer", "own"):
        np.testing.assert_equal(vars(getattr(again, role)), vars(getattr(given, role)))
    np.testing.assert_equal(again.instructor_grades, given.instructor_grades)


def test_negative_numbers_stay_numbers(rating_report):
    harshest = min(
        rating_report["reviewers"], key=lambda reviewer: (reviewer["leniency"] or {"mean": 0})["mean"]
    )
    row = next(row for row in csv_rows(report_csv(rating_report)) if row["id"] == harshest["id"])
    assert float(row["leniency"]) == harshest["leniency"]["mean"] < 0


def test_each_team_member_gets_the_teams_grade(team_report):
    rows = csv_rows(gradebook_csv(team_report))
    assert [row["id"] for row in rows] == [f"p{team}{seat}" for team in range(6) for seat in "ab"]
    for row in rows:
        assert float(row["grade"]) == pytest.approx(
            entry(team_report, "students", row["team"])["grade"]["mean"], abs=0.00501
        )
        assert (row["reviews_done"], row["out_of"]) == ("5", "5.0")


def test_no_result_is_blank_and_never_zero(rating_report):
    absent = csv_rows(gradebook_csv(rating_report))[-1]
    assert (absent["id"], absent["grade"], absent["status"]) == ("s49", "", "not_submitted")


def test_an_unconverged_gradebook_keeps_only_the_instructors_own_grades(rating_report):
    rows = csv_rows(gradebook_csv(changed(rating_report, converged=False)))
    assert {(row["grade_source"], bool(row["grade"])) for row in rows} == {
        ("instructor", True),
        ("not_converged", False),
    }


@pytest.mark.parametrize("write", [report_csv, gradebook_csv])
def test_excel_gets_a_byte_order_mark_and_no_formula(rating_report, write):
    content = write(rating_report)
    names = {row["id"]: row["name"] for row in csv_rows(content)}
    assert content.startswith(b"\xef\xbb\xbf")
    assert (names["s02"], names["s05"]) == ("'=SUM(A1)", HOSTILE_NAMES["s05"])


@given(name=st.text('=+-@\t\r\n ;,"aé', min_size=1, max_size=8), separator=st.sampled_from(",;\t"))
def test_no_name_starts_a_formula_under_any_list_separator(tiny_report, name, separator):
    report = copy.deepcopy(tiny_report)
    report["students"][0]["name"] = name
    content = gradebook_csv(report)
    table = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator)
    assert [cell for row in table for cell in row if cell.lstrip(" ").startswith(tuple("=+-@"))] == []
    assert csv_rows(content)[0]["name"].replace("'", "") == name
