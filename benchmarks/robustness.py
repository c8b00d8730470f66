"""Accuracy on small, one-sided and altered queries, beside the same cells in the whole query."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from cases import annotate_cells, linear_cells, saved
from harness import LABELS, Argument, PublicData, parser, priorgraph
from scoring import true_labels

Case = tuple[str, anndata.AnnData]


def subsets(cells: anndata.AnnData, random: np.random.Generator, singles: int) -> Iterator[Case]:
    labels = cells.obs[LABELS].astype(str)
    counts = labels.value_counts()
    common = sorted(counts.index[counts >= 10])
    for name in common:
        yield "one type", cells[labels == name]
    for _ in range(3):
        yield "two types", cells[labels.isin(random.choice(common, 2, replace=False))]
    for title, size, repeats in [("20 cells", 20, 4), ("3 cells", 3, 6), ("one cell", 1, singles)]:
        for _ in range(repeats):
            yield title, cells[random.choice(cells.n_obs, size, replace=False)]
    kept = dict(zip(counts.index, random.choice([0.05, 0.3, 1], len(counts)), strict=True))
    yield "skewed proportions", cells[random.random(cells.n_obs) < labels.map(kept)]


def alterations(cells: anndata.AnnData, random: np.random.Generator) -> Iterator[Case]:
    thinned = cells.copy()
    shares = cells.X.multiply(1 / np.maximum(cells.X.sum(axis=1), 1e-9)).tocsr()
    shares.data = np.asarray(random.poisson(500 * shares.data), np.float32)
    thinned.X = shares
    yield "500 counts a cell", thinned
    scaled = cells.copy()
    scaled.X.data *= random.lognormal(0, 1, cells.n_vars).astype(np.float32)[scaled.X.indices]
    yield "genes scaled", scaled
    yield "half the genes", cells[:, random.random(cells.n_vars) < 0.5]


def score_pair(
    data: PublicData, reference: str, query: str, singles: int, flags: list[Argument]
) -> Iterator[dict[str, str | float]]:
    random = np.random.default_rng(0)
    known, cells = linear_cells(data.cells(reference)), linear_cells(data.cells(query))
    with (
        tempfile.TemporaryDirectory() as folder,
        saved(known[:, known.var_names.isin(cells.var_names)]) as shared_genes,
    ):
        model = Path(folder) / "model.h5"
        priorgraph(
            "train", "--reference", shared_genes, "--labels", LABELS, "--output", model, *flags
        )
        whole = annotate_cells(cells, "--model", model).best_label.to_numpy()
        cells = cells.copy()
        cells.obs["right"] = whole == cells.obs[LABELS].astype(str)
        cells = cells[cells.obs[LABELS].isin(true_labels(data.cells(reference)))].copy()
        for title, case in [*subsets(cells, random, singles), *alterations(cells, random)]:
            found = annotate_cells(case, "--model", model)
            right = found.best_label.to_numpy() == case.obs[LABELS].astype(str).to_numpy()
            yield {
                "pair": reference + query,
                "case": title,
                "accuracy": right.mean(),
                "in whole query": case.obs.right.mean(),
                "right but Unknown": (right & (found.label == "Unknown")).mean(),
            }


def main() -> None:
    options = parser(f"{__doc__} Other flags go to priorgraph train.")
    options.add_argument("--singles", type=int, default=25, help="one-cell queries for each pair")
    given, flags = options.parse_known_args()
    scores = pd.DataFrame(
        row
        for reference, query in given.data.pairs()
        for row in score_pair(given.data, reference, query, given.singles, [*flags])
    )
    by_pair = scores.groupby(["case", "pair"], sort=False).mean()
    print(by_pair.groupby("case", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
