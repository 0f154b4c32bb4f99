"""How often the course's view names a student as improving or slipping: `python -m benchmarks.trends`."""

import click
import numpy as np

from tests.simulation.term import term_of
from worker.analysis.course import course_view

STUDENTS, ABILITY_SD = 60, 8.0


@click.command()
@click.option("--classes", default=100, show_default=True)
def main(classes):
    """One student in each class rises from about the 10th percentile to the 90th. The others are steady."""
    rng = np.random.default_rng(5)
    click.echo("| Assignments | Luck | Steady students named | The riser named |")
    for assignments in (3, 5, 8):
        for luck in (3, 6, 12):
            trends = []
            for _ in range(classes):
                level = np.tile(rng.normal(0, ABILITY_SD, STUDENTS), (assignments, 1))
                level[:, 0] = np.linspace(-1.28, 1.28, assignments) * np.hypot(ABILITY_SD, luck)
                view = course_view(term_of(60 + level + rng.normal(0, luck, level.shape)))
                trends.append([student["trend"] for student in view["students"]])
            riser, steady = np.split(np.array(trends), [1], axis=1)
            shares = np.mean(steady != "steady"), np.mean(riser == "improving")
            click.echo(f"| {assignments} | {luck} | {shares[0]:.1%} | {shares[1]:.0%} |")


if __name__ == "__main__":
    main()
