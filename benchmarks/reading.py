"""Times every reader on a class and on one ten times its size: `python -m benchmarks.reading`."""

import time

import click

from benchmarks import export_writers
from schemas.exports import read_export

MILLION_RATINGS_STUDENTS = 92_600  # 3.6 reviews each, of 3 criteria
MATRIX_STUDENTS = (60, 190)  # a matrix has students x students cells


def seconds_to_read(content, repeats):
    """The best wall-clock time, and the ratings found."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        [review_set] = read_export(content).review_sets
        times.append(time.perf_counter() - start)
    return min(times), review_set.peer.scores.size


@click.command()
@click.option("--students", default=300, help="The size of the smaller class.")
@click.option("--repeats", default=3)
def main(students, repeats):
    click.echo(f"| Reader | {students:,} students, s | {10 * students:,} students, s |\n|---|---|---|")
    for name, write in export_writers.WRITERS.items():
        sizes = MATRIX_STUDENTS if name == "matrix" else (students, 10 * students)
        times = [seconds_to_read(write(export_writers.simulate_reviews(size)), repeats)[0] for size in sizes]
        label = f"matrix ({sizes[0]} and {sizes[1]} students)" if name == "matrix" else name
        click.echo(f"| {label} | {times[0]:.3f} | {times[1]:.3f} |")
    reviews = export_writers.simulate_reviews(MILLION_RATINGS_STUDENTS)
    for write in (export_writers.table, export_writers.json_body, export_writers.wide):
        seconds, ratings = seconds_to_read(write(reviews), repeats)
        click.echo(f"{write.__name__}: {ratings:,} ratings in {seconds:.2f} s")


if __name__ == "__main__":
    main()
