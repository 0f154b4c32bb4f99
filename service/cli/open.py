"""`peerlens open`."""

import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import click

from service.cli.serve import listening, run_service
from service.cli.stored import checked_store
from worker.store.errors import NotFoundError
from worker.store.sign_in import invite, revoke_invitation
from worker.store.tables import Tenant
from worker.store.tenants import create_tenant, get_tenant

LOCAL_TENANT = "local"
_LINK_LIFETIME = timedelta(hours=12)


@click.command()
@click.option(
    "--tenant", help=f"Whose courses to open. By default '{LOCAL_TENANT}', which is made on first use."
)
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="A free one by default.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the link as well as print it.")
def command(tenant: str | None, port: int, browser: bool) -> None:
    """Start the service on this computer, and open it in the browser, signed in.

    Only this computer can reach it. Your courses are kept for the next time.
    """
    with listening("127.0.0.1", port) as (listener, url):
        with checked_store() as store, store.writing() as session:
            if tenant is None and session.get(Tenant, LOCAL_TENANT) is None:
                create_tenant(session, LOCAL_TENANT)
            tenant_id = get_tenant(session, tenant or LOCAL_TENANT).id
            invitation, token = invite(session, tenant_id, label="peerlens open", lifetime=_LINK_LIFETIME)
        link = f"{url}/invitations/{token}"
        click.echo(f"Peerlens is open at {link}\nLeave this window open while you work. Ctrl-C stops it.")
        if browser:
            # A text-mode browser would block until it is closed. The socket holds its request meanwhile.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        try:
            settings = replace(store.settings, log_level="ERROR", public_url=url)
            run_service(settings, listener, url, {"PEERLENS_LOG_LEVEL": "ERROR", "PEERLENS_PUBLIC_URL": url})
        finally:
            with checked_store() as store, store.writing() as session, suppress(NotFoundError):
                revoke_invitation(session, tenant_id, invitation.id)
