"""The rubric: what was stated about each criterion, and what its scores imply."""

from dataclasses import replace

import numpy as np

from schemas import limits
from schemas.errors import UnfittableError
from schemas.option_fields import RubricEntry, overlaid
from schemas.options import Options
from schemas.reading.building.entries import INSTRUCTOR, PEER, SELF, Entries
from schemas.reading.building.reading_log import ReadingLog
from schemas.reading.building.scales import agreed_scores, infer_scales
from schemas.reading.cells import listing, quoted, spelling_key
from schemas.review_set import Criterion, Floats, Indexes, Scale

SOLE_CRITERION = "overall"
_ENOUGH_SELF_RATINGS = 3
_EXTRA_CREDIT = 1.5  # times a criterion's points, where the source system allows more than them


def build_rubric(
    entries: Entries, exported: tuple[RubricEntry, ...], options: Options, log: ReadingLog
) -> tuple[tuple[Criterion, ...], Indexes]:
    """The rubric, and each of `entries.criteria`'s place in it, or -1."""
    peers = entries.take((entries.role == PEER) & entries.scored)
    uses = np.bincount(peers.criterion, minlength=len(entries.criteria))
    limits.enforce(
        int(np.count_nonzero(uses[1:])), limits.MAX_CRITERIA, "criteria", "Check the criterion column."
    )
    stated = _stated(entries.criteria, uses, exported, options, log)
    # A name that one or two scores carry is a misspelling, which would leave every other review half-filled.
    is_slip = (uses <= 2) & (5 * uses < uses.max())
    used = [
        place
        for place in np.flatnonzero(uses).tolist()
        if (place or not uses[1:].any()) and (place in stated or not is_slip[place])
    ]
    if not used:
        raise UnfittableError(
            "Most scores name no criterion, but a few do.",
            fix="Fill in the criterion.",
            code="missing_criterion",
        )
    scales = _inferred_scales(entries, peers, used)
    rubric = tuple(
        _criterion(
            stated.get(place, RubricEntry(entries.criteria[place] or SOLE_CRITERION)), scale, options.scale
        )
        for place, scale in zip(used, scales, strict=True)
    )
    if not any(criterion.weight for criterion in rubric):
        raise UnfittableError(
            "Every criterion that peers scored has weight 0.",
            fix="Give at least one a positive weight.",
            code="no_weight",
        )
    _note_inferred(rubric, log)
    places = np.full(len(entries.criteria), -1, np.intp)
    places[used] = np.arange(len(used))
    if len(used) == 1:
        places[0] = 0
    return rubric, places


def _stated(
    names: list[str], uses: Indexes, exported: tuple[RubricEntry, ...], options: Options, log: ReadingLog
) -> dict[int, RubricEntry]:
    """By place in `names`: the export's own rubric, under the scale option, under the rubric option."""
    place_of = {
        spelling_key(name or SOLE_CRITERION): place for place, name in enumerate(names) if uses[place]
    }
    stated = {}
    for entry in exported:
        if (place := place_of.get(spelling_key(entry.id))) is not None:
            stated[place] = replace(entry, low=None, high=None) if options.scale else entry
            place_of.setdefault(spelling_key(entry.label or entry.id), place)
    unused, matched = [], set()
    for entry in options.rubric:
        place = place_of.get(spelling_key(entry.id), place_of.get(spelling_key(entry.label or entry.id)))
        if len(options.rubric) == 1 and not uses[1:].any():
            place = 0
        if place is None:
            unused += [entry.id] * (entry.weight != 0)
            continue
        stated[place] = overlaid(stated.get(place, entry), entry, id=names[place] or entry.id)
        matched.add(place)
    unlisted = [names[place] for place in np.flatnonzero(uses) if place and place not in matched]
    if unused and not matched:
        raise UnfittableError(
            f"The rubric names {listing(unused)}, but peers scored {listing(unlisted or [SOLE_CRITERION])}.",
            fix="Use the file's names as the rubric's ids.",
            code="rubric_mismatch",
        )
    if unused:
        message = f"No peer scored {listing(unused)}, which the rubric lists."
        log.note("criterion_unused", "warning", message, "Check the spelling; totals leave it out.")
    if options.rubric and unlisted:
        message = f"The rubric does not list {listing(unlisted)}, which peers scored."
        action = "It counts in totals; list it with weight 0 to leave it out."
        log.note("criterion_unlisted", "info", message, action, criteria=tuple(unlisted))
    return stated


def _inferred_scales(entries: Entries, peers: Entries, used: list[int]) -> list[Scale]:
    """From peers' scores. Self-ratings join in only where several lie outside, so nobody moves the scale."""
    scores: list[Floats] = [peers.score[peers.criterion == place] for place in used]
    agreed = [
        agreed_scores(given, peers.author[peers.criterion == place])
        for given, place in zip(scores, used, strict=True)
    ]
    own = entries.take((entries.role == SELF) & entries.scored)
    scales, is_widened = infer_scales(scores, agreed), False
    for column, (place, scale) in enumerate(zip(used, scales, strict=True)):
        theirs = own.score[own.criterion == place]
        if ((theirs < scale.low) | (theirs > scale.high)).sum() >= _ENOUGH_SELF_RATINGS:
            scores[column], is_widened = np.concatenate([scores[column], theirs]), True
    return infer_scales(scores, agreed) if is_widened else scales


def _criterion(entry: RubricEntry, inferred: Scale, scale: Scale | None) -> Criterion:
    fallback = scale or inferred
    low = fallback.low if entry.low is None else entry.low
    high = fallback.high if entry.high is None else entry.high
    if low >= high and scale is None:
        low, high = (min(0.0, high - 1), high) if entry.low is None else (low, low + 1)
    weight = 1.0 if entry.weight is None else entry.weight
    if high - low < limits.MIN_SCALE_SPAN or weight < 0 or max(-low, high, weight) > limits.MAX_SCORE:
        raise UnfittableError(
            f"The criterion {quoted(entry.id)} would run from {low:g} to {high:g}, with weight {weight:g}.",
            fix="Give its low, high and weight in the rubric.",
            code="invalid_value",
        )
    is_inferred = scale is None and None in (entry.low, entry.high)
    return Criterion(entry.id, entry.label or entry.id, low, high, weight, is_inferred)


def _note_inferred(rubric: tuple[Criterion, ...], log: ReadingLog) -> None:
    ranges = {
        criterion: f"{criterion.low:g} to {criterion.high:g}" for criterion in rubric if criterion.inferred
    }
    if not ranges:
        return
    shared = len(ranges) == len(rubric) and len(set(ranges.values())) == 1
    each = ", ".join(f"{text} for {quoted(criterion.label)}" for criterion, text in ranges.items())
    scales = ranges[rubric[0]] if shared else each
    log.note(
        "scale_inferred",
        "info",
        f"The scale was inferred from the peers' scores: {scales}.",
        "If that is wrong, state the scale.",
        criteria=() if shared else tuple(criterion.id for criterion in ranges),
    )


def usable_scores(
    entries: Entries, rubric: tuple[Criterion, ...], places: Indexes, extra_credit: bool, log: ReadingLog
) -> Entries:
    """The students' entries, without scores that fit no criterion or lie off its scale."""
    students = entries.take(entries.role != INSTRUCTOR)
    place = places[students.criterion]
    unknown = students.scored & (place < 0)
    reason = "whose criterion is blank, or not one that peers used"
    log.discard(students.take(unknown), "unknown_criterion", reason, "Check the criterion's spelling.")
    lows, highs = np.array([(criterion.low, criterion.high) for criterion in rubric])[place].T
    most = np.maximum(_EXTRA_CREDIT * highs, highs + 1) if extra_credit else highs
    outside = ~unknown & ((students.score < lows) | (students.score > most))
    log.discard(
        students.take(outside),
        "off_scale",
        "outside the scale",
        "Correct the scores; if they are right, state the scale.",
    )
    off_reference = (students.reference < lows) | (students.reference > highs)
    students = replace(students, reference=np.where(off_reference, np.nan, students.reference))
    return students.take(~(unknown | outside))
