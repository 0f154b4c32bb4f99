"""`peerlens report`: the whole analysis with no server and no database."""

from pathlib import Path

import click

from service.cli.export_options import Flags, export_options
from service.cli.report_output import Destination, output_options
from stan_models.runtime.fit_process import FitProcess


@click.command("report")
@export_options
@output_options
def command(file: Path, flags: Flags, destination: Destination) -> None:
    """Analyse the export FILE (- for standard input) and print a summary, or write the report.

    \b
    peerlens report reviews.csv
    peerlens report reviews.csv --roster roster.csv --output report.html
    peerlens report reviews.csv --grades marks.csv --gradebook grades.csv --out-of 20

    Exits with status 2 for bad input, and 1 if a fit or a write fails.
    """
    if flags.given.get("replace"):
        click.echo("--replace changes nothing here: this command keeps no earlier report.", err=True)
    with FitProcess() as process:
        # Stan loads on the other core while this one reads the file and loads the analysis.
        process.start()
        export = flags.read(file)
        from service.cli.report_run import report_on

        report_on(export, destination, process, inputs=[file, *flags.paths])
