"""`peerlens compile`: pay for compilation now rather than in the first report."""

import time
from functools import partial
from pathlib import Path

import click

import stan_models
from stan_models.bayesrank.fit import compile_sampler
from stan_models.runtime.cache import cache_directory
from stan_models.runtime.errors import FitError
from stan_models.runtime.fit_process import FitProcess


@click.command("compile")
def command() -> None:
    """Compile the models ahead of their first use. Each takes about a minute, once."""
    try:
        with FitProcess() as process, process.job() as sampler:
            programs = sorted(Path(stan_models.__file__).parent.rglob("*.stan"))
            steps = {program.stem: partial(sampler.compile, program) for program in programs}
            for name, step in (steps | {"bayesrank": partial(compile_sampler, sampler)}).items():
                click.echo(f"{name} ... ", nl=False)
                started = time.monotonic()
                step()
                click.echo(f"ready ({time.monotonic() - started:.0f} s)")
    except FitError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"The compiled models are in {cache_directory()}.")
