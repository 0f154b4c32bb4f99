"""What an export need not repeat: its tenant's defaults, and its course's or assignment's roster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from schemas.options import Options, load_options
from schemas.reading.exports import Export, OptionsFor, read_export
from worker.store.database import Store
from worker.store.rosters import Roster, assignment_roster, course_roster
from worker.store.submissions import PackedReviews, pack
from worker.store.tenants import saved_defaults

Place = tuple[str | None, str | None]  # a course and an assignment


class _SavedRoster(Roster):
    """Tells the tenant's roster from one that was sent, even if both are empty."""


@dataclass(frozen=True)
class Upload:
    export: Export
    # What its assignments keep for their next exports: a roster for each review set, and the names it joined.
    rosters: tuple[Roster, ...]
    joined_names: Mapping[str, str]

    def packed(self) -> list[PackedReviews]:
        pairs = zip(self.export.review_sets, self.rosters, strict=True)
        return [pack(review_set, roster, self.joined_names) for review_set, roster in pairs]


def read_with_saved(
    store: Store,
    tenant_id: str,
    content: bytes,
    given_options: Mapping[str, Any],
    *,
    only_course: str | None = None,
    into: Place = (None, None),
) -> Upload:
    def read(defaults: Options, options_for: OptionsFor) -> Export:
        return read_export(content, defaults, overrides=given_options, options_for=options_for)

    return read_over_saved(store, tenant_id, read, only_course=only_course, into=into)


def read_over_saved(
    store: Store,
    tenant_id: str,
    read: Callable[[Options, OptionsFor], Export],
    *,
    only_course: str | None = None,
    into: Place = (None, None),
) -> Upload:
    """The export's own options win over its assignment's roster, its course's and the tenant's defaults.

    `only_course` is the one that the sender is limited to. `into` is the course that the export goes to
    whatever it says, and perhaps the assignment.
    """
    with store.reading() as session:
        defaults = load_options(saved_defaults(session, tenant_id))
    if only_course or into[0]:
        # The saved roster spans the tenant, and a report would show it to this one course.
        defaults = replace(defaults, course=only_course, roster=())
    if into[0]:
        defaults = replace(defaults, assignment=None)
    to_keep: dict[Place, Roster] = {}

    def options_for(course: str | None, assignment: str | None, options: Options) -> Options:
        is_sent = not isinstance(options.roster, _SavedRoster)
        to_keep[course, assignment] = options.roster if is_sent else ()
        if is_sent or only_course not in (None, course):
            return options
        with store.reading() as session:
            kept = assignment_roster(session, tenant_id, into[0] or course, into[1] or assignment)
            # A shared roster is not kept with the assignment, which would then miss later changes to it.
            to_keep[course, assignment] = kept
            roster = kept or course_roster(session, tenant_id, into[0] or course) or defaults.roster
        return replace(options, roster=roster)

    export = read(replace(defaults, roster=_SavedRoster(defaults.roster)), options_for)
    rosters = tuple(to_keep[each.course, each.assignment] for each in export.review_sets)
    return Upload(export, rosters, dict(export.options.joined_names.items() - defaults.joined_names.items()))
