"""The paper's Tables 1 and 2 for real classes: `python -m benchmarks.goldin.tables FILE...`."""

import argparse
from pathlib import Path

from schemas.options import Options
from schemas.reading.exports import read_export
from stan_models.runtime.fit_process import FitProcess
from worker.analysis.goldin import analyse_goldin


def row(model):
    slopes = [
        f"{slope['criterion'] or ''} {slope['estimate']['mean']:.2f}{'*' * slope['significant']}".strip()
        for slope in model["slopes"]
        if slope["estimate"]
    ]
    error = model["cross_validated_rmse"]
    return (
        f"| {model['model']} | {model['dic']:.0f} | {model['dic_grades']:.0f} "
        f"| {model['effective_parameters']:.0f} | {f'{error:.2f}' if error else ''} | {', '.join(slopes)} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    with FitProcess() as process:
        for path in parser.parse_args().files:
            for review_set in read_export(path.read_bytes(), Options(model="goldin")).review_sets:
                with process.job() as sampler:
                    sections = analyse_goldin(review_set, sampler)[0].sections
                print(path.name, review_set.course, review_set.assignment, sections.get("fit"))
                print("| Model | DIC | of which grades | pD | Cross-validated RMSE | Slopes |")
                print(*map(row, sections["goldin"]["models"]), sections["goldin"]["conclusion"], sep="\n")


if __name__ == "__main__":
    main()
