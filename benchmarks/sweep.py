"""Times every command, method, interface and format on simulated cells, at each size."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from formats import FORMATS
from harness import EXECUTABLE, MPIRUN, ROOT, Argument, into_page_cache, measure, parser, priorgraph
from scoring import true_labels
from simulated import Simulated

Jobs = Iterator[tuple[str, list[Argument]]]
DRUGS = 10
# Saved models come from this many cells.
MODEL_CELLS = 5_000
MOST_PANEL_CELLS = 50_000
QUIETLY = ["--quiet", "--force", "--no-report"]


@dataclass(frozen=True)
class Size:
    files: Simulated
    cells: int
    types: int
    most_sparse: int
    most_dense: int

    @property
    def query(self) -> Path:
        return self.files.query(self.cells, self.types)

    def run(self, *arguments: Argument, output: str = "out") -> list[Argument]:
        return [EXECUTABLE, *arguments, "--output", self.files.folder / output, *QUIETLY]

    def model(self, method: str = "graph") -> Path:
        path = self.files.folder / f"{method}-{self.types}.h5"
        if not path.exists():
            training = self.files.training(MODEL_CELLS, self.types)
            priorgraph("train", *training, "--method", method, "--output", path)
        return path

    def panel(self, cells: int) -> list[Argument]:
        """Single cells whose responses follow their types."""
        expression = self.files.query(cells, self.types)
        table = expression.with_suffix(".responses.csv")
        if not table.exists():
            random = np.random.default_rng(0)
            by_type = random.normal(size=(self.types, DRUGS))
            values = random.normal(by_type[pd.factorize(true_labels(expression))[0]])
            names = anndata.read_h5ad(expression, backed="r").obs_names
            pd.DataFrame(values, index=names).add_prefix("drug").to_csv(table)
        return ["--expression", expression, "--response", table, "--response-unit", "none"]


def commands(size: Size) -> Jobs:
    training = size.files.training(size.cells, size.types)
    shape: list[Argument] = ["--cells", size.cells, "--types", size.types]
    yield "simulate", size.run("simulate", *shape, output="simulated.h5ad")
    yield "inspect", [EXECUTABLE, "inspect", size.query]
    yield "markers", size.run("markers", *training)
    for method in ("graph", "svm", "bayes"):
        yield f"train, {method}", size.run("train", *training, "--method", method, output="m.h5")
        saved = size.run("annotate", "--model", size.model(method), "--query", size.query)
        yield f"annotate, {method}", saved
        if method == "graph":
            yield "annotate, with the report", saved[:-1]
    yield "crossval, 2 folds", size.run("crossval", *training, "--folds", 2)


def drugs(size: Size) -> Jobs:
    model = size.files.folder / f"drugs-{size.types}.h5"
    if not model.exists():
        priorgraph("drug", "train", *size.panel(MODEL_CELLS), "--output", model)
    yield "drug predict", size.run("drug", "predict", "--model", model, "--expression", size.query)
    if size.cells <= MOST_PANEL_CELLS:
        panel = size.panel(size.cells)
        yield "drug train", size.run("drug", "train", *panel, output="m.h5")
        yield "drug crossval, 2 folds", size.run("drug", "crossval", *panel, "--folds", 2)


def interfaces(size: Size) -> Jobs:
    shell = size.run("annotate", "--model", size.model(), "--query", size.query)
    yield "annotate, mpirun -n 2", [*MPIRUN, 2, *shell]
    script = (
        "import sys, anndata, priorgraph\n"
        "priorgraph.annotate(anndata.read_h5ad(sys.argv[1]), model=sys.argv[2])"
    )
    yield "annotate, Python", [sys.executable, "-c", script, size.query, size.model()]


def formats(size: Size) -> Jobs:
    cells = None
    for name, (write, _, dense) in FORMATS.items():
        if size.cells > (size.most_dense if dense else size.most_sparse):
            continue
        path = size.files.folder / f"{size.query.stem}-{name}"
        if not path.exists():
            cells = anndata.read_h5ad(size.query) if cells is None else cells
            write(cells, path)
        yield f"annotate, {name}", size.run("annotate", "--model", size.model(), "--query", path)


PARTS: dict[str, Callable[[Size], Jobs]] = {
    part.__name__: part for part in (commands, drugs, interfaces, formats)
}


def print_costs(rows: pd.DataFrame) -> None:
    """With the most that ten times the cells multiplied each cost by."""
    for cost in ("seconds", "megabytes"):
        table = rows.pivot_table(cost, ["types", "job"], "cells", sort=False)
        steps = [table[10 * cells] / table[cells] for cells in table if 10 * cells in table]
        if steps:
            table["for 10x cells"] = pd.concat(steps, axis=1).max(axis=1)
        print(cost, table.round(2).to_string(na_rep=""), sep="\n")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    options.add_argument("--cells", nargs="+", type=int, default=[200, 5_000, 50_000, 500_000])
    options.add_argument("--types", nargs="+", type=int, default=[5, 300])
    slow = "larger files of this kind are left out, as Python writes them slowly"
    options.add_argument("--most-sparse", type=int, default=50_000, help=slow)
    options.add_argument("--most-dense", type=int, default=5_000, help=slow)
    options.add_argument("--folder", type=Path, help="keeps the files for the next run")
    given = options.parse_args()
    warnings.simplefilter("ignore")
    os.environ.update(PRIORGRAPH=str(EXECUTABLE), PYTHONPATH=str(ROOT / "python"))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        files = Simulated(given.folder or Path(scratch), given.data.priors("pbmc_3k"))
        for types in given.types:
            for cells in given.cells:
                size = Size(files, cells, types, given.most_sparse, given.most_dense)
                into_page_cache(files.reference(cells, types), size.query)
                for job, command in (job for part in given.parts for job in PARTS[part](size)):
                    cost = measure(command)
                    # A short run is easily disturbed, so the better of two counts.
                    if cost.seconds < 1:
                        cost = min(cost, measure(command), key=lambda run: run.seconds)
                    rows.append({"types": types, "job": job, "cells": cells, **vars(cost)})
                    print(*rows[-1].values(), file=sys.stderr)
    print_costs(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
