"""The svm and bayes methods: accuracy on the pairs, stress tests, textbook markers and memory."""

import json
import tempfile
from pathlib import Path

import pandas as pd
from harness import LABELS, Argument, PublicData, annotate, parser, priorgraph
from pairs import score_pair

METHODS = ["svm", "bayes"]
STRESSES = {
    "none": "",
    "half of the genes zero, query": "--zero-share 0.5",
    "half of the genes zero, reference": "--zero-share 0.5 --zero-in reference",
    "half of the values zero, query": "--zero-share 0.5 --zero-unit values",
    "half of the values zero, reference": "--zero-share 0.5 --zero-unit values --zero-in reference",
    "imbalance 10": "--imbalance 10",
}
TEXTBOOK = {
    "pancreas_baron": {"beta": ["INS"], "alpha": ["GCG"], "delta": ["SST"]},
    "pbmc_3k": {
        "B": ["MS4A1", "CD79A"],
        "NK": ["GNLY", "NKG7"],
        "CD14 monocyte": ["CD14", "S100A8"],
    },
}


def source(path: Path) -> list[Argument]:
    return ["--reference", path, "--labels", LABELS]


def pairs(data: PublicData, flags: list[Argument]) -> pd.DataFrame:
    """Means over all pairs, and over those that the published code was run on."""
    ours = pd.DataFrame(
        {"reference": reference, "query": query, "tool": method}
        | score_pair(data, reference, query, "de-novo", ["--method", method, *flags])
        for reference, query in data.pairs()
        for method in METHODS
    )
    published = data.table("published-code").dropna(subset="kappa")
    everywhere = pd.concat([ours, data.table("peers").query("tool == 'LinearSVC'")])
    common = pd.concat([everywhere, published]).merge(
        published[["reference", "query"]].drop_duplicates()
    )
    means = everywhere.groupby("tool").mean(numeric_only=True)
    return means.join(common.groupby("tool").kappa.mean().rename("published_pairs"), how="outer")


def stress(data: PublicData, flags: list[Argument]) -> pd.DataFrame:
    """Five-fold kappa on pancreas_baron."""
    rows = {}
    grid = "method=" + ",".join(["graph", *METHODS])
    for name, options in STRESSES.items():
        with tempfile.TemporaryDirectory() as folder:
            given = [*source(data.cells("pancreas_baron")), *options.split(), *flags]
            priorgraph("crossval", *given, "--folds", 5, "--grid", grid, "--output", folder)
            trials = json.loads((Path(folder) / "metrics.json").read_text())["trials"]
        rows[name] = pd.DataFrame(trials).groupby("setting", sort=False).kappa.mean()
    return pd.DataFrame(rows).T


def markers(data: PublicData, flags: list[Argument]) -> pd.DataFrame:
    """The ranks of textbook markers."""
    found = []
    for name, wanted in TEXTBOOK.items():
        with tempfile.TemporaryDirectory() as folder:
            priorgraph("markers", *source(data.cells(name)), *flags, "--output", folder)
            table = pd.read_csv(Path(folder) / "markers.csv", index_col=["type", "gene"])
        found.append(table.reindex([(kind, gene) for kind in wanted for gene in wanted[kind]]))
    return pd.concat(found)


def million(_: PublicData, flags: list[Argument]) -> pd.DataFrame:
    """A million simulated cells as both reference and query. Takes minutes and 8 GB of disk."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        cells = Path(folder) / "cells.h5ad"
        priorgraph("simulate", "--cells", 1_000_000, "--types", 100, "--output", cells)
        for method in METHODS:
            costs[method] = vars(annotate(cells, *source(cells), "--method", method, *flags)[1])
    return pd.DataFrame(costs).T


def main() -> None:
    parts = {part.__name__: part for part in (pairs, stress, markers, million)}
    options = parser(f"{__doc__} Other flags go to priorgraph.")
    options.add_argument("--parts", nargs="+", choices=parts, default=[*parts][:-1])
    given, flags = options.parse_known_args()
    for name in given.parts:
        print(parts[name].__doc__)
        print(parts[name](given.data, [*flags]).round(3).to_string(na_rep=""), end="\n\n")


if __name__ == "__main__":
    main()
