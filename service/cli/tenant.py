"""`peerlens tenant`: the operator's side of tenants. Every command prints JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, BinaryIO

import click
from marshmallow import Schema

from schemas.api.common_fields import DAY_SECONDS
from schemas.api.links import LinkRequestSchema, LinkSchema
from schemas.api.tenant import (
    IssuedKeySchema,
    KeyRequestSchema,
    KeySchema,
    RetentionSchema,
    RotationSchema,
    TenantSchema,
)
from schemas.option_fields import load_or_refuse
from schemas.options import OptionsSchema
from schemas.reading.cells import clean
from schemas.reading.grid import decode
from schemas.reading.json_text import parse_json
from service.cli.serve import service_url
from service.cli.stored import checked_store
from service.web.page_links import link_to_page
from service.web.tenants import issued_key, new_tenant, tenant_view
from worker.store import credentials, erasure, sign_in, student_erasure, tenants
from worker.store.analyses import get_analysis
from worker.store.database import Session

tenant_argument = click.argument("tenant")
grace_option = click.option(
    "--grace-seconds", type=int, help="How long the old one goes on working. By default it stops at once."
)
confirmation = click.confirmation_option(prompt="This cannot be undone. Erase?")


@click.group()
def command() -> None:
    """Manage tenants, their keys and their data."""


@command.command()
@click.argument("name")
@click.option("--callback-url", help="Where to announce each finished analysis.")
def create(name: str, callback_url: str | None) -> None:
    """Make a tenant. Its key and secret are shown only now."""
    with checked_store() as store, store.writing() as session:
        created = new_tenant(session, name, callback_url)
    _print(created)


@command.command("list")
def list_tenants() -> None:
    """List the tenants and their settings."""
    with checked_store() as store, store.reading() as session:
        _print(TenantSchema(many=True).dump(map(tenant_view, tenants.list_tenants(session))))


@command.command()
@tenant_argument
@click.argument("url")
def set_callback(tenant: str, url: str) -> None:
    """Set the address for callbacks, or `none`."""
    with _changing_settings(tenant) as session:
        tenants.set_callback_url(session, tenant, None if url == "none" else url)


@command.command()
@tenant_argument
@click.argument("days")
def set_retention(tenant: str, days: str) -> None:
    """Erase analyses once they are DAYS old, or `none`."""
    with _changing_settings(tenant) as session:
        given = None if days == "none" else click.INT(days)
        retention = load_or_refuse(RetentionSchema(), {"days": given}, "value")
        tenants.set_retention(session, tenant, retention["days"])


@command.command()
@tenant_argument
@click.argument("file", type=click.File("rb"))
def set_defaults(tenant: str, file: BinaryIO) -> None:
    """Save default options from a JSON file, or - for standard input."""
    content = file.read()
    with _changing_settings(tenant) as session:
        defaults = load_or_refuse(OptionsSchema(), parse_json(decode(content)), "option")
        tenants.set_defaults(session, tenant, OptionsSchema().dump(defaults))


@command.command()
@tenant_argument
def keys(tenant: str) -> None:
    """List the keys that work now."""
    with _transaction(tenant) as session:
        found = credentials.list_keys(session, tenant)
    _print(KeySchema(many=True).dump(found))


@command.command()
@tenant_argument
@click.option("--label", help="A note on who holds it.")
@click.option("--read-only", is_flag=True, help="It can only read.")
@click.option("--course", help="The only course it may touch.")
def add_key(tenant: str, **rights: Any) -> None:
    """Issue another key."""
    with _transaction(tenant) as session:
        issued = credentials.issue_key(session, tenant, **_checked(KeyRequestSchema(), rights))
    _print(IssuedKeySchema().dump(issued_key(*issued)))


@command.command()
@tenant_argument
@click.argument("key_id")
@grace_option
def rotate_key(tenant: str, key_id: str, grace_seconds: int | None) -> None:
    """Replace a key by a new one with the same rights."""
    with _transaction(tenant) as session:
        issued = credentials.rotate_key(session, tenant, key_id, _grace(grace_seconds))
    _print(IssuedKeySchema().dump(issued_key(*issued)))


@command.command()
@tenant_argument
@click.argument("key_id")
def revoke_key(tenant: str, key_id: str) -> None:
    """Revoke a key at once."""
    with _transaction(tenant) as session:
        key = credentials.revoke_key(session, tenant, key_id)
    _print(KeySchema().dump(key))


@command.command()
@tenant_argument
@grace_option
def rotate_secret(tenant: str, grace_seconds: int | None) -> None:
    """Replace the secret that signs webhooks and callbacks."""
    with _transaction(tenant) as session:
        secret = credentials.rotate_webhook_secret(session, tenant, _grace(grace_seconds))
    _print({"webhook_secret": secret})


@command.command()
@tenant_argument
@click.option("--course", help="The only course that it opens. By default it opens all of the tenant's.")
@click.option("--label", help="A note on who holds it.")
@click.option(
    "--expires-in-seconds",
    type=click.IntRange(1, 90 * DAY_SECONDS),
    default=int(sign_in.INVITATION_LIFETIME.total_seconds()),
    help="How long the link works: a week by default.",
)
def invite(tenant: str, expires_in_seconds: int, **rights: Any) -> None:
    """Print a link that signs an instructor in to the workspace."""
    with _transaction(tenant) as session:
        checked = _checked(KeyRequestSchema(), rights)
        lifetime = timedelta(seconds=expires_in_seconds)
        invitation, token = sign_in.invite(
            session, tenant, checked.get("course"), checked.get("label"), lifetime
        )
        base_url = service_url(session.settings)
    if not base_url:
        click.echo("Put the service's address before this path, or set PEERLENS_PUBLIC_URL.", err=True)
    _print({"url": f"{base_url}/invitations/{token}", **_invitation_view(invitation)})


@command.command()
@tenant_argument
def invitations(tenant: str) -> None:
    """List the invitations that still let someone in."""
    with _transaction(tenant) as session:
        found = sign_in.list_invitations(session, tenant)
    _print([_invitation_view(invitation) | {"browsers": browsers} for invitation, browsers in found])


@command.command()
@tenant_argument
@click.argument("invitation_id")
def revoke_invitation(tenant: str, invitation_id: str) -> None:
    """Revoke an invitation, and sign out every browser that used it."""
    with _transaction(tenant) as session:
        sign_in.revoke_invitation(session, tenant, invitation_id)
    _print({"revoked": invitation_id})


@command.command()
@tenant_argument
@click.argument("analysis_id")
@click.option("--student", help="Link to this student's own page instead of the instructor's.")
@click.option("--expires-in-seconds", type=int, help="A week by default.")
def link(tenant: str, analysis_id: str, **asked: Any) -> None:
    """Issue an expiring link to one page of a report.

    It is a path unless PEERLENS_PUBLIC_URL is set.
    """
    with checked_store() as store:
        with store.reading() as session:
            analysis = get_analysis(session, tenant, analysis_id)
        base_url = store.settings.public_url or ""
        _print(
            LinkSchema().dump(link_to_page(store, analysis, base_url, **_checked(LinkRequestSchema(), asked)))
        )


@command.command()
@tenant_argument
@confirmation
def erase(tenant: str) -> None:
    """Erase a tenant, with all its data and keys."""
    with checked_store() as store:
        erasure.erase(store, tenant)
    _print({"erased": "tenant"})


@command.command()
@tenant_argument
@click.argument("course", type=clean)
@confirmation
def erase_course(tenant: str, course: str) -> None:
    """Erase a course."""
    with checked_store() as store:
        erasure.erase(store, tenant, course)
    _print({"erased": "course"})


@command.command()
@tenant_argument
@click.argument("course", type=clean)
@click.argument("assignment", type=clean)
@confirmation
def erase_assignment(tenant: str, course: str, assignment: str) -> None:
    """Erase an assignment. COURSE is '' if it has none."""
    with checked_store() as store:
        erasure.erase(store, tenant, course, assignment)
    _print({"erased": "assignment"})


@command.command()
@tenant_argument
@click.argument("student", type=clean)
@click.option("--course", type=clean, help="Only from this course.")
@confirmation
def erase_student(tenant: str, student: str, course: str | None) -> None:
    """Erase a student, and refit the assignments that held them."""
    with checked_store() as store:
        erased = student_erasure.erase_student(store, tenant, student, course)
    refitted = [{"id": analysis.id} for analysis in erased.refitted]
    _print({"deleted": erased.deleted, "collected": erased.collected, "analyses": refitted})


@contextmanager
def _transaction(tenant_id: str) -> Iterator[Session]:
    with checked_store() as store, store.writing() as session:
        tenants.get_tenant(session, tenant_id)
        yield session


@contextmanager
def _changing_settings(tenant_id: str) -> Iterator[Session]:
    with _transaction(tenant_id) as session:
        yield session
        settings = TenantSchema().dump(tenant_view(tenants.get_tenant(session, tenant_id)))
    _print(settings)


def _checked(schema: Schema, flags: dict[str, Any]) -> Any:
    """The flags that were given, validated as the API validates them."""
    return load_or_refuse(
        schema, {name: value for name, value in flags.items() if value is not None}, "option"
    )


def _invitation_view(invitation: sign_in.InstructorInvitation) -> dict[str, Any]:
    shown = {name: getattr(invitation, name) for name in ("id", "course", "label")}
    return shown | {"expires_at": invitation.opens_until.isoformat(timespec="seconds")}


def _grace(seconds: int | None) -> timedelta:
    return timedelta(seconds=_checked(RotationSchema(), {"grace_seconds": seconds})["grace_seconds"])


def _print(document: Any) -> None:
    click.echo(json.dumps(document))
