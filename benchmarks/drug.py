"""The drug model's accuracy on the GDSC panels, and on single cells of three cell lines."""

import json
import tempfile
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
    priorgraph(
        *("drug", "predict", "--expression", folder / "sc_celseq2_3cl_counts.csv.gz"),
        *("--model", model, "--group", f"{cells}:line", "--output", scratch),
    )
    groups = pd.read_csv(scratch / "groups.csv", dtype={"drug": str}).query("grouping == 'line'")
    predicted = groups.astype({"group": int}).pivot(
        index="group", columns="drug", values="predicted"
    )
    bulk = pd.read_csv(folder / "sc_lines_ic50.csv", index_col=0).loc[lines]
    means = training.mean()
    ranking = {
        "cells": bulk.corrwith(predicted, axis=1, method="spearman"),
        "drug mean": bulk.corrwith(means, axis=1, method="spearman"),
        "cells, centred": (bulk - means).corrwith(predicted - means, axis=1, method="spearman"),
    }
    print(f"\nSpearman across drugs, against bulk IC50\n{pd.DataFrame(ranking).round(3)}")
    agreement = pd.concat(
        (predicted.loc[a] - predicted.loc[b]) * (bulk.loc[a] - bulk.loc[b])
        for a in lines
        for b in lines
        if a < b
    ).dropna()
    print(f"Two lines are in the right order for {(agreement > 0).mean():.3f} of {len(agreement)}")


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
        single_cells(folder, Path(name))


if __name__ == "__main__":
    main()
