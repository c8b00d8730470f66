"""The drug model's accuracy on the GDSC panels, and on single cells of three cell lines."""

import json
import tempfile
from itertools import combinations
from pathlib import Path

import pandas as pd
from harness import Argument, parser, priorgraph


def panel_flags(folder: Path, panel: str) -> list[Argument]:
    return [
        *("--expression", folder / f"{panel}_expression.csv.gz"),
        *("--response", folder / f"{panel}_ic50.csv.gz", "--response-unit", "log2-uM"),
        *("--tissue", folder / f"{panel}_tissue.csv", "--drugs", folder / "gdsc_drugs.csv"),
    ]


def print_scores(title: str, output: Path) -> None:
    metrics = json.loads((output / "metrics.json").read_text())
    figures = ["line_spearman", "line_pearson", "drug_spearman", "drug_pearson", "rmse", "coverage"]
    table = pd.DataFrame(metrics["models"]).T[figures].astype(float)
    print(f"\n{title}\n{table.to_string(float_format='%.4f', na_rep='-')}")


def shuffled(folder: Path, scratch: Path) -> None:
    """Gives each line another line's responses."""
    responses = pd.read_csv(folder / "gdsc_ic50.csv.gz", index_col=0)
    responses.sample(frac=1, random_state=0).set_axis(responses.index).to_csv(scratch / "mixed.csv")
    priorgraph(
        *("drug", "crossval", "--expression", folder / "gdsc_expression.csv.gz"),
        *("--response", scratch / "mixed.csv", "--output", scratch),
    )
    print_scores("gdsc, shuffled", scratch)


def line_gaps(table: pd.DataFrame) -> pd.Series:
    """For each pair of lines and each drug."""
    pairs = combinations(table.index, 2)
    return pd.concat((table.loc[a] - table.loc[b] for a, b in pairs), ignore_index=True)


def single_cells(folder: Path, scratch: Path) -> None:
    """Trains without the cells' lines, and compares each line's cells with its bulk IC50."""
    cells = folder / "sc_celseq2_3cl_cells.csv"
    lines = sorted(set(pd.read_csv(cells).line))
    responses = pd.read_csv(folder / "gdscrna_ic50.csv.gz", index_col=0)
    training = responses.drop(lines, errors="ignore")
    training.to_csv(scratch / "training.csv")
    model = scratch / "model.h5"
    priorgraph(
        *("drug", "train", "--expression", folder / "gdscrna_expression.csv.gz"),
        *("--response", scratch / "training.csv", "--response-unit", "log2-uM", "--output", model),
    )
    predict: list[Argument] = ["drug", "predict", "--model", model, "--output", scratch]
    counts = folder / "sc_celseq2_3cl_counts.csv.gz"
    priorgraph(*predict, "--expression", counts, "--group", f"{cells}:line")
    pooled = pd.read_csv(scratch / "groups.csv").query("grouping == 'line'").astype({"group": int})
    priorgraph(*predict, "--expression", folder / "gdscrna_expression.csv.gz")
    tables = {
        "single cells": pooled.rename(columns={"group": "sample"}),
        "bulk expression": pd.read_csv(scratch / "responses.csv"),
    }
    measured = pd.read_csv(folder / "sc_lines_ic50.csv", index_col=0).loc[lines]
    means = training.mean()

    def across_drugs(a: pd.DataFrame, b: pd.DataFrame | pd.Series) -> list[float]:
        return list(a.corrwith(b, axis=1, method="spearman").round(3))

    print(f"\nLines {lines}; Spearman across drugs by the mean: {across_drugs(measured, means)}")
    gaps = []
    for source, table in tables.items():
        wide = table.pivot(index="sample", columns="drug", values="predicted")
        predicted = wide.loc[lines].rename(columns=str)[measured.columns]
        gaps.append(line_gaps(predicted))
        agreement = (gaps[-1] * line_gaps(measured)).dropna()
        print(
            f"From {source}: {across_drugs(measured, predicted)},",
            f"centred {across_drugs(measured - means, predicted - means)};",
            f"{(agreement > 0).mean():.3f} of {len(agreement)} pairs of lines in the right order",
        )
    print(f"The two sources' differences between lines correlate at {gaps[0].corr(gaps[1]):.3f}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--folds", help="as for drug crossval; by default the given five")
    options = arguments.parse_args()
    folder = options.data.folder / "drug"
    with tempfile.TemporaryDirectory() as name:
        for panel in ("gdsc", "gdscrna"):
            folds = options.folds or folder / f"{panel}_folds.csv"
            flags = panel_flags(folder, panel)
            priorgraph("drug", "crossval", *flags, "--folds", folds, "--output", name)
            print_scores(panel, Path(name))
        shuffled(folder, Path(name))
        single_cells(folder, Path(name))


if __name__ == "__main__":
    main()
