"""The `peerlens` command. A subcommand's module loads only when it runs, which keeps `--help` instant."""

import os
from importlib import import_module

import click

# Each name is a module of this package that defines `command`.
COMMANDS = {
    "report": "Analyse an export and print or write the report.",
    "check": "Show how an export is understood, without fitting.",
    "course": "Follow students and reviewers through a term's exports.",
    "open": "Start the service on this computer and open it in the browser.",
    "demo": "Start the service, send it an example and show the report.",
    "compile": "Compile the models ahead of their first use.",
    "serve": "Run the HTTP service.",
    "worker": "Run a worker for a service on Redis.",
    "tenant": "Manage tenants, their keys and their data.",
    "pull": "Fetch peer reviews from Canvas or Moodle and report on them.",
    "backup": "Copy the database to a file.",
    "restore": "Fill an empty database from a backup.",
    "rekey": "Encrypt stored secrets with the newest key.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside the chains
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup)
@click.version_option(package_name="peerlens")
def main() -> None:
    """Make sense of classroom peer review."""
