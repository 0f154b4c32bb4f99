"""The poster's simulation study: python -m benchmarks.rankings.study RESULTS_FOLDER [--figure PATH]

Each setting is saved in the folder when it is done, so a run can be stopped and taken up again.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.rankings.baselines import BASELINES, ranks_of
from stan_models.runtime.fit_process import FitProcess
from tests.simulation.rankings import quick_draws, simulate_rankings
from worker.analysis.rankings.ordinal import spearman
from worker.analysis.rankings.standings import Standing

CENTRE = {"students": 15, "quality": 0.55, "self_bias": 1.0}
FACTORS = {
    "students": ("Class size, n", (5, 10, 15, 20, 25)),
    "quality": ("Ranker quality, rho", (0.15, 0.35, 0.55, 0.75, 0.95)),
    "self_bias": ("Mean self-bias", (-1.5, 0.0, 1.0, 2.0, 3.5, 5.0)),
}
MIXED = CENTRE | {"quality": (0.1, 0.95)}
MEASURES = ("Spearman correlation", "Top-1 coverage", "Top-3 coverage")
WITHOUT = ", no self ranks"
METHODS = ("BayeSRank", *(name + suffix for name in ("BayeRank", *BASELINES) for suffix in ("", WITHOUT)))


def accuracy(scores: np.ndarray, truth: np.ndarray, rng) -> tuple[float, float, float]:
    """Tied scores share their rank in the correlation, and are drawn by lot for the top places."""
    chosen, best = np.lexsort((rng.random(len(scores)), -scores)), np.argsort(-truth)
    return np.nan_to_num(spearman(scores, truth)), chosen[0] == best[0], np.isin(best[:3], chosen[:3]).mean()


def run_setting(sampler, setting: dict, classes: int) -> np.ndarray:
    """[class, method, measure]"""
    results = []
    for seed in range(classes):
        simulated, rng = simulate_rankings(seed=seed, **setting), np.random.default_rng([seed, 1])
        designs = (simulated.design(), simulated.design(self_bias=False), simulated.design(self_ranks=False))
        # The sampler's seed is kept apart from the class's, or its start would be the truth.
        fits = [quick_draws(sampler, design, seed=10**9 + seed) for design in designs]
        scores = [-Standing.of(draws.proficiency).mean for draws in fits]
        ranks = [ranks_of(simulated.order, self_ranks=kept) for kept in (True, False)]
        scores += [method(each) for method in BASELINES.values() for each in ranks]
        results.append([accuracy(each, simulated.proficiency, rng) for each in scores])
    return np.array(results)


def saved_setting(sampler, folder: Path, setting: dict, classes: int) -> np.ndarray:
    # Small or noisy classes vary most, so more of them are needed to tell methods apart.
    classes *= 8 if setting["students"] == 5 else 2 if setting["quality"] == 0.15 else 1
    path = folder / f"{setting['students']} {setting['quality']} {setting['self_bias']} {classes}.npy"
    if not path.exists():
        np.save(path, run_setting(sampler, setting, classes))
    return np.load(path)


def lead_over(rival: str, results: np.ndarray) -> str:
    """BayeSRank's, in mean Spearman on the same classes, with its standard error."""
    lead = results[:, 0, 0] - results[:, METHODS.index(rival), 0]
    return f"{lead.mean():+.3f} ± {lead.std() / np.sqrt(len(lead)):.3f}"


def table_row(label: str, results: np.ndarray) -> str:
    means = dict(zip(METHODS, results[..., 0].mean(axis=0), strict=True))
    rival = max(METHODS[1:], key=means.get)
    shown = ("BayeSRank", "BayeRank", "BayeRank" + WITHOUT, "Borda", "Borda" + WITHOUT)
    cells = [label, len(results), *(f"{means[method]:.3f}" for method in shown), rival]
    return "| " + " | ".join(map(str, [*cells, lead_over(rival, results)])) + " |"


def draw_figure(results: dict[str, list[np.ndarray]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 10), layout="constrained")
    grid = figure.subplots(len(MEASURES), len(FACTORS), sharex="col")
    colours = dict(
        zip(("BayeRank", *BASELINES), ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00"), strict=True)
    )
    for column, (factor, (label, values)) in enumerate(FACTORS.items()):
        means = np.array([each.mean(axis=0) for each in results[factor]])
        margins = np.array([1.96 * each[:, 0].std(axis=0) / np.sqrt(len(each)) for each in results[factor]])
        for row, measure in enumerate(MEASURES):
            axes = grid[row, column]
            axes.plot(values, means[:, 0, row], "o-", color="black", label=METHODS[0], zorder=3, markersize=4)
            low, high = means[:, 0, row] - margins[:, row], means[:, 0, row] + margins[:, row]
            axes.fill_between(values, low, high, color="black", alpha=0.1, linewidth=0)
            for index, method in enumerate(METHODS[1:], start=1):
                line = "--" if method.endswith(WITHOUT) else "-"
                colour = colours[method.removesuffix(WITHOUT)]
                axes.plot(values, means[:, index, row], line, color=colour, label=method, linewidth=1.1)
            axes.set(xticks=values, ylabel=measure if column == 0 else None)
            axes.grid(alpha=0.25)
        grid[-1, column].set_xlabel(label)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--classes", type=int, default=250)
    parser.add_argument("--figure", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[np.ndarray]] = {factor: [] for factor in FACTORS}
    with FitProcess() as process, process.job(deadline_seconds=86400) as sampler:
        for factor, (_, values) in FACTORS.items():
            for value in values:
                setting = CENTRE | {factor: value}
                results[factor].append(saved_setting(sampler, options.folder, setting, options.classes))
                print(table_row(f"{factor} {value}", results[factor][-1]), flush=True)
        mixed = saved_setting(sampler, options.folder, MIXED, options.classes)
    print(table_row("quality 0.1 to 0.95", mixed))
    print("\nWith mixed quality, BayeSRank's lead over Borda is", lead_over("Borda", mixed))
    centre = results["students"][FACTORS["students"][1].index(CENTRE["students"])]
    print("\nAt the centre:", *MEASURES, sep=" | ")
    for method, means in zip(METHODS, centre.mean(axis=0), strict=True):
        print(method, *(f"{mean:.3f}" for mean in means), sep=" | ")
    if options.figure:
        draw_figure(results, options.figure)


if __name__ == "__main__":
    main()
