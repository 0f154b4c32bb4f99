"""Times every reader on a class and on one ten times its size: `python -m benchmarks.reading`."""

import math
import resource

import click

from schemas.reading.exports import read_export
from tests.simulation import export_writers

MILLION_RATINGS_STUDENTS = 92_700  # 3.6 reviews each, of 3 criteria


def processor_seconds():
    """With those of the process that opens a workbook."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def seconds_to_read(content, repeats):
    """The least processor time, and the ratings found."""
    times = []
    for _ in range(repeats):
        start = processor_seconds()
        [review_set] = read_export(content).review_sets
        times.append(processor_seconds() - start)
    return min(times), review_set.peer.scores.size


@click.command()
@click.option("--students", default=300, help="The size of the smaller class.")
@click.option("--repeats", default=3)
@click.option(
    "--million",
    multiple=True,
    type=click.Choice(list(export_writers.WRITERS)),
    default=("table", "json_body", "wide"),
    help="A reader to time on a million ratings; can be repeated.",
)
def main(students, repeats, million):
    click.echo(f"| Reader | {students:,} students, s | Ten times the input, s | Ratio |\n|---|---|---|---|")
    for name, write in export_writers.WRITERS.items():
        # A matrix has students x students cells.
        sizes = (students, round(students * math.sqrt(10)) if name == "matrix" else 10 * students)
        small, large = (seconds_to_read(write(export_writers.simulate_reviews(n)), repeats)[0] for n in sizes)
        click.echo(f"| {name} | {small:.3f} | {large:.3f} | {large / small:.1f} |")
    reviews = export_writers.simulate_reviews(MILLION_RATINGS_STUDENTS)
    for name in million:
        content = export_writers.WRITERS[name](reviews)
        seconds, ratings = seconds_to_read(content, repeats)
        click.echo(f"{name}: {ratings:,} ratings, {len(content) / 1e6:.0f} MB, in {seconds:.2f} s")


if __name__ == "__main__":
    main()
