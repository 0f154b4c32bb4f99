"""Each reviewer across a course's reports, where a habit stands out from luck."""

from collections import Counter
from math import sqrt
from statistics import fmean
from typing import Any

import numpy as np

from schemas.report.document import Report, ReviewerJson
from schemas.report.estimate import Estimate
from worker.analysis.estimates import DECIMALS
from worker.analysis.final_grades import rounded_estimate, weighted_sum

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


def reviewer_results(report: Report) -> list[tuple[ReviewerJson, Entry]]:
    """Each reviewer's result, with the class that it is to be compared with."""
    scale = report["total_scale"]
    results: list[Entry] = []
    for reviewer in report["reviewers"]:
        kept = ("reviews_done", "reviews_assigned", "one_score", *_MEASURES)
        result: Entry = {"assignment": report["assignment"]} | {
            key: value for key, value in reviewer.items() if key in kept
        }
        for key in _IN_POINTS:
            result[key] = scale and result[key] and _scaled(result[key], 100 / (scale["high"] - scale["low"]))
        results.append(result | {"flags": [flag["code"] for flag in reviewer["flags"]]})
    norms = {}
    for key in _MEASURES:
        if means := [result[key]["mean"] for result in results if result[key]]:
            norms[key] = (fmean(means), round(float(np.std(means)), 9))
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
    return rounded_estimate(estimate["mean"] * factor, estimate["low"] * factor, estimate["high"] * factor)


def reviewer_summary(entries: list[Entry]) -> Entry:
    results = [entry["result"] for entry in entries]
    counted = [entry for entry in entries if entry["counts"]]
    summary: Entry = {"results": results, "habits": _habits(counted)}
    summary |= {key: sum(result[key] for result in results) for key in ("reviews_done", "reviews_assigned")}
    return summary | {key: _mean_of([entry["result"][key] for entry in counted]) for key in _MEASURES}


def _mean_of(estimates: list[Estimate | None]) -> Estimate | None:
    known = [estimate for estimate in estimates if estimate]
    return _scaled(weighted_sum([(1, each) for each in known]), 1 / len(known)) if known else None


def _habits(entries: list[Entry]) -> list[Entry]:
    flagged = Counter(code for entry in entries for code in set(entry["result"]["flags"]))
    habits = []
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
            times = max(sum(gap > 0 for gap in gaps), flagged[code])
            habits.append(_habit(code, seen, times, len(entries)))
    if same := _same_score(entries, flagged["same_score"]):
        # It explains a lean to either side, and a failure to follow the work.
        habits = [habit for habit in habits if habit["code"] == "inflated_self_assessment"] + [same]
    partners = Counter(partner for entry in entries for partner in entry["partners"] - {None})
    seen = "Exchanged unexpectedly high scores with the same classmate"
    return habits + [
        _habit("mutual_favour", seen, times, len(entries), partner)
        for partner, times in sorted(partners.items())
        if times > 1
    ]


def _habit(code: str, seen: str, times: int, assignments: int, partner: str | None = None) -> Entry:
    message = f"{seen} in {times} of {assignments} assignments."
    return {
        "code": code,
        "message": message,
        "size": round(times / assignments, DECIMALS),
        "partner": partner,
    }


def _same_score(entries: list[Entry], flagged: int) -> Entry | None:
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
        return _habit("same_score", "Gave the same scores throughout their reviews", times, len(known))
    return None
