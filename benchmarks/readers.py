"""Times each reader against scanpy's, on one simulated matrix saved in every format.

priorgraph is timed as a whole process that reads and checks every value. scanpy is timed on its
read call alone, without Python's start-up and imports. Each figure is the best of a few runs.
"""

import argparse
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
from formats import FORMATS
from harness import EXECUTABLE, measure

GENES = 20_000
# Dense formats get fewer cells, as they take far longer to write.
DENSE_SHARE = 5


def simulate(cells: int) -> anndata.AnnData:
    random = np.random.default_rng(0)
    means = random.lognormal(-3, 1.6, GENES)
    blocks = [
        scipy.sparse.csr_matrix(
            random.poisson(means, (min(1000, cells - first), GENES)), dtype="f4"
        )
        for first in range(0, cells, 1000)
    ]
    data = anndata.AnnData(scipy.sparse.vstack(blocks, format="csr"))
    data.obs_names = [f"cell{i}" for i in range(cells)]
    data.var_names = [f"gene{i}" for i in range(GENES)]
    return data


def fewer_cells(data: anndata.AnnData) -> anndata.AnnData:
    return data[: data.n_obs // DENSE_SHARE].copy()


def time_call(read: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files for later runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = options.keep or Path(tempfile.mkdtemp())
    folder.mkdir(exist_ok=True)
    data = None
    rows = []
    try:
        for name in options.formats:
            write, read, dense = FORMATS[name]
            path = folder / f"{options.cells}-{name}"
            if not path.exists():
                data = simulate(options.cells) if data is None else data
                write(fewer_cells(data) if dense else data, path)
            turns = range(options.repeats)
            ours = min(
                (measure([EXECUTABLE, "inspect", path]) for _ in turns), key=lambda c: c.seconds
            )
            theirs = min(time_call(read, path) for _ in turns)
            cells = options.cells // DENSE_SHARE if dense else options.cells
            rows.append(
                (name, cells, theirs, ours.seconds, theirs / ours.seconds, round(ours.megabytes))
            )
    finally:
        if not options.keep:
            shutil.rmtree(folder)
    titles = ["file", "cells", "scanpy s", "priorgraph s", "times faster", "priorgraph MB"]
    print(pd.DataFrame(rows, columns=titles).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
