"""Times each reader against scanpy's, on one simulated matrix saved in every format.

priorgraph is timed as a whole process that reads and checks every value. scanpy is timed on its
read call alone, without Python's start-up and imports. Each figure is the best of a few runs.
"""

import argparse
import gzip
import io
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import anndata
import h5py
import loompy
import numpy as np
import pandas as pd
import scanpy
import scipy.io
import scipy.sparse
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


def write_h5ad(
    data: anndata.AnnData, path: Path, matrix: object, compression: str = "gzip"
) -> None:
    anndata.AnnData(matrix, obs=data.obs, var=data.var).write_h5ad(path, compression=compression)


def write_tenx_hdf5(data: anndata.AnnData, path: Path) -> None:
    """With Cell Ranger's types, chunks and filters."""
    with h5py.File(path, "w") as file:
        arrays = {"data": "i4", "indices": "i8", "indptr": "i8"}
        for name, kind in arrays.items():
            values = getattr(data.X, name).astype(kind)
            file.create_dataset(
                f"matrix/{name}",
                data=values,
                chunks=(min(80_000, len(values)),),
                compression="gzip",
                shuffle=True,
            )
        file["matrix/shape"] = np.array(data.shape[::-1], "i4")
        file["matrix/barcodes"] = np.array(data.obs_names, "S")
        file["matrix/features/name"] = file["matrix/features/id"] = np.array(data.var_names, "S")
        file["matrix/features/feature_type"] = np.full(GENES, b"Gene Expression")
        file["matrix/features/genome"] = np.full(GENES, b"simulated")


def write_tenx_folder(data: anndata.AnnData, path: Path) -> None:
    path.mkdir()
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, data.X.T.astype("i4"))
    (path / "matrix.mtx.gz").write_bytes(gzip.compress(matrix.getvalue(), 4))
    features = "".join(f"{name}\t{name}\tGene Expression\n" for name in data.var_names)
    (path / "features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (path / "barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(data.obs_names).encode()))


def write_loom(data: anndata.AnnData, path: Path) -> None:
    names = {"Gene": np.array(data.var_names, "S")}, {"CellID": np.array(data.obs_names, "S")}
    loompy.create(str(path), data.X.T.toarray(), *names)


def write_csv(data: anndata.AnnData, path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=4) as file:
        print("", *data.var_names, sep=",", file=file)
        for name, row in zip(data.obs_names, data.X.astype("i4"), strict=True):
            print(name, ",".join(map(str, row.toarray()[0].tolist())), sep=",", file=file)


Writer = Callable[[anndata.AnnData, Path], None]
FORMATS: dict[str, tuple[Writer, Callable[[Path], object], bool]] = {
    "csr-gzip.h5ad": (lambda d, p: write_h5ad(d, p, d.X), scanpy.read_h5ad, False),
    "csr-lzf.h5ad": (lambda d, p: write_h5ad(d, p, d.X, "lzf"), scanpy.read_h5ad, False),
    "csc-gzip.h5ad": (lambda d, p: write_h5ad(d, p, d.X.tocsc()), scanpy.read_h5ad, False),
    "dense-gzip.h5ad": (lambda d, p: write_h5ad(d, p, d.X.toarray()), scanpy.read_h5ad, True),
    "10x.h5": (write_tenx_hdf5, scanpy.read_10x_h5, False),
    "10x-mtx-gzip": (write_tenx_folder, scanpy.read_10x_mtx, False),
    "dense.loom": (write_loom, anndata.io.read_loom, True),
    "dense.csv.gz": (write_csv, scanpy.read_csv, True),
}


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
