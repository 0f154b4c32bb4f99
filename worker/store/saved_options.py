"""What an export need not repeat: its tenant's defaults, and its course's or assignment's roster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from schemas.options import Options, load_options
from schemas.reading.exports import Export, read_export
from worker.store.database import Store
from worker.store.rosters import Roster, assignment_roster, course_roster
from worker.store.submissions import PackedReviews, pack
from worker.store.tenants import get_tenant

Place = tuple[str | None, str | None]  # a course and an assignment


class Kept(NamedTuple):
    of_assignment: Roster = ()
    of_course: Roster = ()


@dataclass(frozen=True)
class Upload:
    export: Export
    # What its assignments keep for their next exports: a roster for each review set, and the names it joined.
    rosters: tuple[Roster, ...]
    joined_names: Mapping[str, str]

    def packed(self) -> list[PackedReviews]:
        pairs = zip(self.export.review_sets, self.rosters, strict=True)
        return [pack(review_set, roster, self.joined_names) for review_set, roster in pairs]


def saved_defaults(store: Store, tenant_id: str, only_course: str | None = None) -> Options:
    """`only_course` is the one that the sender is limited to."""
    with store.reading() as session:
        defaults = load_options(get_tenant(session, tenant_id).defaults)
    # The saved roster spans the tenant, and a report would show it to this one course.
    return defaults if only_course is None else replace(defaults, course=only_course, roster=())


def read_with_saved(
    store: Store,
    tenant_id: str,
    content: bytes,
    given_options: Mapping[str, Any],
    *,
    only_course: str | None = None,
    into: Place | None = None,
) -> Upload:
    """`into` is the course that it goes to whatever the file says, and perhaps the assignment."""
    defaults = saved_defaults(store, tenant_id, into[0] if into else only_course)
    if into:
        defaults = replace(defaults, course=None, assignment=None)
    named = load_options({name: given_options.get(name) for name in ("course", "assignment")}, defaults)
    course, assignment = into or (None, None)

    def kept_for(place: Place) -> Kept:
        if only_course is not None and place[0] != only_course:
            return Kept()
        return kept_rosters(store, tenant_id, course or place[0], assignment or place[1])

    def read(options: Options) -> Export:
        return read_export(content, options, overrides=given_options)

    return read_over_saved(read, defaults, kept_for, expected=(named.course, named.assignment))


def read_over_saved(
    read: Callable[[Options], Export], defaults: Options, kept_for: Callable[[Place], Kept], expected: Place
) -> Upload:
    """The export's own options win over its assignment's roster, its course's and `defaults`, in turn.

    Only reading tells which assignments a file holds, so it is read again for those with another roster.
    """

    @cache
    def read_with(kept: Kept) -> tuple[Export, Roster]:
        shared = kept.of_course or defaults.roster
        export = read(replace(defaults, roster=kept.of_assignment or shared))
        # A shared roster is not kept with the assignment, which would then miss later changes to it.
        return export, () if export.options.roster is shared else export.options.roster

    kept_for = cache(kept_for)
    first, _ = read_with(kept_for(expected))
    review_sets, rosters, refused = [], [], []
    for place in [(each.course, each.assignment) for each in (*first.review_sets, *first.refused)]:
        export, roster = read_with(kept_for(place))
        own = [each for each in export.review_sets if (each.course, each.assignment) == place]
        review_sets += own
        rosters += [roster] * len(own)
        refused += [each for each in export.refused if (each.course, each.assignment) == place]
    joined_names = dict(first.options.joined_names.items() - defaults.joined_names.items())
    whole = replace(first, review_sets=tuple(review_sets), refused=tuple(refused))
    return Upload(whole, tuple(rosters), joined_names)


def kept_rosters(store: Store, tenant_id: str, course: str | None, name: str | None) -> Kept:
    with store.reading() as session:
        return Kept(
            assignment_roster(session, tenant_id, course, name), course_roster(session, tenant_id, course)
        )
