"""The core tables. Every row hangs from its tenant by cascading keys, which is what makes erasure whole."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from worker.store.columns import AnalysisId, AssignmentId, Base, Created, Key, Sealed, TenantId, now

QUEUED, RUNNING, SUCCEEDED, FAILED = STATUSES = ("queued", "running", "succeeded", "failed")
UNFINISHED = (QUEUED, RUNNING)
PENDING, DELIVERED, ABANDONED = DELIVERY_STATUSES = ("pending", "delivered", "abandoned")
# Why a report did not become its assignment's current one.
HOLDS = ("smaller_class", "not_converged", "superseded", "dismissed")
SMALLER_CLASS, NOT_CONVERGED, SUPERSEDED, DISMISSED = HOLDS
CORRECTION = "correction"  # the source of an analysis that refits another's input


class Tenant(Base):
    __tablename__ = "tenants"

    id: Mapped[Key]
    name: Mapped[str]
    created_at: Mapped[Created]
    callback_url: Mapped[str | None] = mapped_column(Sealed)  # such addresses often carry a token
    callback_disabled_at: Mapped[datetime | None]  # when that address answered 410
    # Options, as OptionsSchema loads them. With a roster they are too large to read for every request.
    defaults: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    retention_days: Mapped[int | None]
    analysis_count: Mapped[int] = mapped_column(default=0)
    served_at: Mapped[datetime] = mapped_column(default=now)  # when a worker last took one of its jobs


class ApiKey(Base):
    __tablename__ = "api_keys"

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str | None]
    read_only: Mapped[bool]
    course: Mapped[str | None]  # None allows every course
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]  # set by rotation and revocation


class WebhookSecret(Base):
    __tablename__ = "webhook_secrets"

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    secret: Mapped[str] = mapped_column(Sealed)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]


class CourseRoster(Base):
    __tablename__ = "course_rosters"

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    course: Mapped[Key]
    roster: Mapped[bytes]  # of worker.store.rosters


class Assignment(Base):
    __tablename__ = "assignments"
    __table_args__ = (UniqueConstraint("tenant_id", "course", "assignment"),)

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    course: Mapped[str]  # "" where the export named none
    assignment: Mapped[str]
    title: Mapped[str | None]  # its name for people
    round: Mapped[str | None]  # the one whose report is current, or is on its way to be
    joined_names: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # they hold in every round
    corrections_version: Mapped[int] = mapped_column(default=0, server_default="0")
    created_at: Mapped[Created]


class RoundCorrections(Base):
    __tablename__ = "corrections"

    assignment_id: Mapped[AssignmentId] = mapped_column(primary_key=True)
    round: Mapped[Key]  # "" where the export named none
    content: Mapped[str]  # JSON, as CorrectionsSchema loads it
    read_on: Mapped[str | None]  # LOW:HIGH, which the marks were taken to be on if they state no scale
    changed_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class Analysis(Base):
    """One job and its outcome. Its input and its report are kept apart, so that this row stays small."""

    __tablename__ = "analyses"
    __table_args__ = (
        UniqueConstraint("tenant_id", "number"),
        Index(None, "tenant_id", "course", "number"),
        Index(None, "tenant_id", "assignment", "number"),
        Index(None, "tenant_id", "status", "number"),
        Index(None, "assignment_id", "number"),
        Index(None, "status", "large", "tenant_id", "turn"),
        Index(None, "tenant_id", "created_at"),
    )

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    number: Mapped[int]  # its place in the order of the tenant's submissions
    assignment_id: Mapped[str | None] = mapped_column(ForeignKey("assignments.id", ondelete="CASCADE"))
    course: Mapped[str | None]
    assignment: Mapped[str | None]
    round: Mapped[str | None]
    model: Mapped[str]
    source: Mapped[str]
    request_id: Mapped[str | None]
    receipt_key: Mapped[str | None]
    student_count: Mapped[int]
    review_count: Mapped[int]
    created_at: Mapped[Created]

    status: Mapped[str] = mapped_column(default=QUEUED)
    stage: Mapped[str | None]
    large: Mapped[bool]
    turn: Mapped[int]  # courses take turns within their tenant's queue
    due_at: Mapped[datetime] = mapped_column(default=now)  # while it runs, the end of the lease
    lease: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)

    error_code: Mapped[str | None]
    error: Mapped[str | None]
    converged: Mapped[bool | None]
    is_current: Mapped[bool] = mapped_column(default=False)
    is_round_report: Mapped[bool] = mapped_column(default=False, server_default=false())
    held: Mapped[str | None]  # one of HOLDS


class StoredInput(Base):
    __tablename__ = "inputs"

    analysis_id: Mapped[AnalysisId] = mapped_column(primary_key=True)
    people: Mapped[str]  # a JSON list of every id in it, which erasure searches
    content: Mapped[bytes]  # the review set, before corrections
    coverage: Mapped[bytes | None]  # of worker.store.coverage
    roster: Mapped[bytes | None]  # of worker.store.rosters: the one that came with it, whole


class StoredReport(Base):
    __tablename__ = "reports"

    analysis_id: Mapped[AnalysisId] = mapped_column(primary_key=True)
    content: Mapped[bytes]  # gzipped JSON


class Collection(Base):
    """An assignment whose reviews arrive as events."""

    __tablename__ = "collections"
    __table_args__ = (UniqueConstraint("tenant_id", "course", "assignment"),)

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    course: Mapped[str]
    assignment: Mapped[str]
    created_at: Mapped[Created]
    last_event_at: Mapped[Created]
    version: Mapped[int] = mapped_column(default=0)  # rises with every change
    from_course_key: Mapped[bool] = mapped_column(default=False)  # such a key has sent one of its events

    # Events come out of order, so these two keep the time of the event that set them.
    due_at: Mapped[datetime | None]
    due_set_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]

    report_at: Mapped[datetime | None] = mapped_column(index=True)  # when the next report is to be made
    burst_at: Mapped[datetime | None]  # the first late event that no report holds yet
    reported_version: Mapped[int] = mapped_column(default=0)
    reported_digest: Mapped[str | None]
    analysis_id: Mapped[str | None]  # of that report; it may have been erased since
    refusal: Mapped[dict[str, Any] | None]  # why the last try gave no report


CollectionId = Annotated[str, mapped_column(ForeignKey("collections.id", ondelete="CASCADE"))]


class CollectedEntry(Base):
    """The latest word on one review, one withdrawal or one option."""

    __tablename__ = "collected_entries"

    collection_id: Mapped[CollectionId] = mapped_column(primary_key=True)
    key: Mapped[Key]
    kind: Mapped[str]
    author: Mapped[str]  # this and the next three are "" where not given
    reviewer: Mapped[str]
    review: Mapped[str]
    round: Mapped[str]
    content: Mapped[str]  # JSON: a review's rows, or an option and its value
    happened_at: Mapped[datetime]
    arrival: Mapped[int]  # the collection's version then, which orders events of one time


class EventReceipt(Base):
    """An event's webhook id or idempotency key, so that a repeat cannot undo a later event."""

    __tablename__ = "event_receipts"

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    key: Mapped[Key]
    collection_id: Mapped[CollectionId] = mapped_column(index=True)
    fingerprint: Mapped[str]


class Receipt(Base):
    """The first answer to a webhook id or an idempotency key."""

    __tablename__ = "receipts"

    tenant_id: Mapped[TenantId] = mapped_column(primary_key=True)
    key: Mapped[Key]
    fingerprint: Mapped[str]
    answer: Mapped[dict[str, Any]]
    created_at: Mapped[Created]


class Delivery(Base):
    """A callback. Its id is the `webhook-id` of every attempt."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index(None, "status", "due_at"),
        Index(None, "tenant_id", "created_at"),
        Index(None, "tenant_id", "course", "created_at"),
        Index(None, "tenant_id", "status", "created_at"),
        Index(None, "analysis_id", "tenant_id", "created_at"),
    )

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    analysis_id: Mapped[AnalysisId]
    course: Mapped[str | None]
    event: Mapped[str]
    payload: Mapped[dict[str, Any]]
    created_at: Mapped[Created]
    status: Mapped[str] = mapped_column(default=PENDING)
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(default=now)
    lease: Mapped[str | None]
    attempted_at: Mapped[datetime | None]
    response_status: Mapped[int | None]
    error: Mapped[str | None]


class PageLink(Base):
    __tablename__ = "page_links"

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    analysis_id: Mapped[AnalysisId] = mapped_column(index=True)
    student_id: Mapped[str | None]  # None for the instructor's page
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime]


class Heartbeat(Base):
    __tablename__ = "heartbeats"

    id: Mapped[Key]
    queue: Mapped[str]
    expires_at: Mapped[datetime]
