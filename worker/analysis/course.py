"""Each student and reviewer across a course's reports, where a habit stands out from luck."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import hypot, sqrt
from statistics import fmean, pstdev
from typing import Any

from schemas.report.document import Report
from schemas.report.estimate import Estimate
from worker.analysis.estimates import DECIMALS

Entry = dict[str, Any]

_IN_POINTS = ("leniency", "self_bias")
_MEASURES = (*_IN_POINTS, "consistency", "review_quality")
_SURPRISE = 2.7  # standard deviations, summed over assignments as Stouffer does
_ONE_ASSIGNMENT = 2.2  # the most that one assignment adds to that sum, so that it cannot make a habit alone
_ONE_SCORE_CHANCE = 0.01
# Code: the measure, its direction, the least gap from the class worth a mention, and what was seen.
_LEANINGS = {
    "harsh": ("leniency", -1, 4, "Scored below other reviewers"),
    "lenient": ("leniency", 1, 4, "Scored above other reviewers"),
    "inflated_self_assessment": ("self_bias", 1, 4, "Overrated their own work more than classmates did"),
    "erratic": ("consistency", -1, 0.15, "Followed the work less closely than other reviewers"),
}


def course_view(reports: Sequence[Report]) -> dict[str, Any]:
    """`reports` are the current ones of one course, in the order in which to show them."""
    students: dict[str, list[Entry]] = defaultdict(list)
    reviewers: dict[str, list[Entry]] = defaultdict(list)
    names: dict[str, str] = {}
    for report in reports:
        for people, found in ((students, _student_results(report)), (reviewers, _reviewer_results(report))):
            for person, entry in found:
                people[person["id"]].append(entry | {"counts": report["fit"]["converged"]})
                if person["name"]:
                    names[person["id"]] = person["name"]
    return {
        "course": reports[0]["course"] if reports else None,
        "assignments": [_assignment(report) for report in reports],
        "students": [
            {"id": id_, "name": names.get(id_)} | _student(students[id_]) for id_ in sorted(students)
        ],
        "reviewers": [
            {"id": id_, "name": names.get(id_)} | _reviewer(reviewers[id_]) for id_ in sorted(reviewers)
        ],
    }


def _assignment(report: Report) -> Entry:
    fit, grading = report["fit"], report["grading"] or {}
    summary = {"assignment": report["assignment"], "model": fit["model"], "converged": fit["converged"]}
    return summary | {key: grading.get(key) for key in ("calibrated", "low", "high")}


def _student_results(report: Report) -> list[tuple[Entry, Entry]]:
    grading, results = report["grading"], []
    ranked = sum(student["rank"] is not None for student in report["students"])
    for student in report["students"]:
        grade, rank = student["grade"], student["rank"]
        share = grade and grading and (grade["mean"] - grading["low"]) / (grading["high"] - grading["low"])
        result = {
            "assignment": report["assignment"],
            "team": student["id"] if student["members"] else None,
            "status": student["status"],
            "grade": grade,
            "percent": None if share is None else round(100 * share, 2),
            "percentile": rank and round(100 * (ranked - rank["mean"]) / max(ranked - 1, 1), 2),
        }
        results += [(person, {"result": result}) for person in student["members"] or [student]]
    return results


def _student(entries: list[Entry]) -> Entry:
    summary: Entry = {"results": [entry["result"] for entry in entries]}
    for key in ("percent", "percentile"):
        values = [
            entry["result"][key] for entry in entries if entry["counts"] and entry["result"][key] is not None
        ]
        summary[f"mean_{key}"] = round(fmean(values), 2) if values else None
    return summary


def _reviewer_results(report: Report) -> list[tuple[Entry, Entry]]:
    """Each reviewer's result, with the class that it is to be compared with."""
    scale = report["total_scale"]
    results: list[Entry] = []
    for reviewer in report["reviewers"]:
        kept = ("reviews_done", "reviews_assigned", "one_score", *_MEASURES)
        result: Entry = {"assignment": report["assignment"]} | {key: reviewer[key] for key in kept}
        for key in _IN_POINTS:
            result[key] = scale and result[key] and _scaled(result[key], 100 / (scale["high"] - scale["low"]))
        results.append(result | {"flags": [flag["code"] for flag in reviewer["flags"]]})
    norms = {}
    for key in _MEASURES:
        if means := [result[key]["mean"] for result in results if result[key]]:
            norms[key] = (fmean(means), pstdev(means))
    constant = [result["one_score"] for result in results if result["one_score"] is not None]
    the_class = {"norms": norms, "one_score_share": fmean(constant or [0])}
    return [
        (
            reviewer,
            the_class | {"result": result, "partners": {flag["partner"] for flag in reviewer["flags"]}},
        )
        for reviewer, result in zip(report["reviewers"], results, strict=True)
    ]


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    mean, low, high = (
        round(value * factor, DECIMALS) for value in (estimate["mean"], estimate["low"], estimate["high"])
    )
    return {"mean": mean, "low": low, "high": high}


def _reviewer(entries: list[Entry]) -> Entry:
    results = [entry["result"] for entry in entries]
    counted = [entry for entry in entries if entry["counts"]]
    summary: Entry = {"results": results, "habits": _habits(counted)}
    summary |= {key: sum(result[key] for result in results) for key in ("reviews_done", "reviews_assigned")}
    return summary | {key: _mean_of([entry["result"][key] for entry in counted]) for key in _MEASURES}


def _mean_of(estimates: list[Estimate | None]) -> Estimate | None:
    """The assignments' errors are independent, so each side's reaches add in quadrature."""
    known = [estimate for estimate in estimates if estimate]
    if not known:
        return None
    total = sum(estimate["mean"] for estimate in known)
    below = hypot(*(estimate["mean"] - estimate["low"] for estimate in known))
    above = hypot(*(estimate["high"] - estimate["mean"] for estimate in known))
    return _scaled({"mean": total, "low": total - below, "high": total + above}, 1 / len(known))


def _habits(entries: list[Entry]) -> list[Entry]:
    flagged = Counter(code for entry in entries for code in set(entry["result"]["flags"]))
    messages = {}
    for code, (measure, direction, least, seen) in _LEANINGS.items():
        known = [entry for entry in entries if entry["result"][measure] and entry["norms"][measure][1]]
        gaps = [
            direction * (entry["result"][measure]["mean"] - entry["norms"][measure][0]) for entry in known
        ]
        surprises = [
            min(gap / entry["norms"][measure][1], _ONE_ASSIGNMENT)
            for gap, entry in zip(gaps, known, strict=True)
        ]
        if flagged[code] > 1 or (
            known and sum(surprises) > _SURPRISE * sqrt(len(known)) and fmean(gaps) >= least
        ):
            messages[code] = (
                f"{seen} in {max(sum(gap > 0 for gap in gaps), flagged[code])} of {len(entries)} assignments."
            )
    if same := _same_score(entries, flagged["same_score"]):
        # It explains a lean to either side, and a failure to follow the work.
        messages = {code: text for code, text in messages.items() if code == "inflated_self_assessment"}
        messages["same_score"] = same
    habits: list[Entry] = [
        {"code": code, "message": text, "partner": None} for code, text in messages.items()
    ]
    partners = Counter(partner for entry in entries for partner in entry["partners"] - {None})
    message = "Exchanged unexpectedly high scores with the same classmate in {} assignments."
    return habits + [
        {"code": "mutual_favour", "message": message.format(times), "partner": partner}
        for partner, times in sorted(partners.items())
        if times > 1
    ]


def _same_score(entries: list[Entry], flagged: int) -> str | None:
    """One score throughout every assignment, or more often than the classes' rates make likely."""
    known = [entry for entry in entries if entry["result"]["one_score"] is not None]
    times = sum(entry["result"]["one_score"] for entry in known)
    if times < 2:
        return None
    probabilities = [1.0]  # of doing so in 0, 1, ... assignments
    for share in (entry["one_score_share"] for entry in known):
        probabilities = [
            same * (1 - share) + fewer * share
            for same, fewer in zip([*probabilities, 0], [0, *probabilities], strict=True)
        ]
    if flagged > 1 or times == len(known) > 2 or sum(probabilities[times:]) < _ONE_SCORE_CHANCE:
        return f"Gave the same scores throughout their reviews in {times} of {len(known)} assignments."
    return None
