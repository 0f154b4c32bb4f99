"""Contribution factors beside WebPA's formula, on simulated teams: `python -m benchmarks.teams`."""

import click
import numpy as np

from tests.simulation.teams import simulate_teams, webpa_factors
from worker.analysis.teams.factors import Factors, contribution_factors, half_widths, is_low

CASES = {
    "Everyone responds": {},
    "A fifth do not respond": {"silent": 0.2},
    "One hostile teammate": {"hostile": True},
    "Both": {"silent": 0.2, "hostile": True},
}


def methods(totals):
    """Those whom nobody compared get the team's mark."""
    ours = np.nan_to_num(contribution_factors(totals).mean, nan=1.0)
    return [ours, webpa_factors(totals), webpa_factors(totals, peers_only=True)]


def row(*cells):
    click.echo(f"| {' | '.join(map(str, cells))} |")


def three(values, form):
    return " / ".join(format(value, form) for value in values)


@click.command()
@click.option("--teams", default=4000, show_default=True)
@click.option("--seed", default=11, show_default=True)
def main(teams, seed):
    """Each triple is Peerlens / WebPA / WebPA without self-ratings."""
    row("Size", "Case", "RMSE", "Victim's change", "Intervals hold", "Free riders named", "Others named")
    for size in (3, 4, 6):
        for name, case in CASES.items():
            totals, truth, _, victim = simulate_teams(teams, size, seed=seed, **case)
            found = methods(totals)
            peaceful = methods(simulate_teams(teams, size, seed=seed, **case | {"hostile": False}).totals)
            harm = [
                (each - calm)[victim].mean()
                for each, calm in zip(found, peaceful, strict=True)
                if victim.any()
            ]
            factors = Factors(*(part.ravel() for part in contribution_factors(totals)))
            half, true = half_widths(factors), truth.ravel()
            named = is_low(factors, half)
            row(
                size,
                name,
                three((np.sqrt(np.mean((each - truth) ** 2)) for each in found), ".3f"),
                three(harm, "+.2f"),
                f"{(abs(factors.mean - true) <= half)[factors.views > 0].mean():.0%}",
                f"{named[true < 0.7].mean():.0%}",
                f"{named[true > 0.9].mean():.1%}",
            )
    click.echo("\nWhat one member gains in a team of four:")
    totals = simulate_teams(teams, 4, seed=seed).totals
    for name, own in (
        ("by not responding", np.nan),
        ("by giving themselves 15 and the others 3", [15, 3, 3, 3]),
    ):
        gamed = totals.copy()
        gamed[:, 0] = own
        gains = [(a - b)[:, 0].mean() for a, b in zip(methods(gamed), methods(totals), strict=True)]
        row(name, three(gains, "+.3f"))


if __name__ == "__main__":
    main()
