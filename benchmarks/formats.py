"""Writers of each input format, with scanpy's reader for it, and whether it is dense."""

import csv
import gzip
import io
from collections.abc import Callable
from pathlib import Path

import anndata
import h5py
import loompy
import numpy as np
import scanpy
import scipy.io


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
        file["matrix/features/feature_type"] = np.full(data.n_vars, b"Gene Expression")
        file["matrix/features/genome"] = np.full(data.n_vars, b"simulated")


def write_tenx_folder(data: anndata.AnnData, path: Path) -> None:
    path.mkdir()
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, data.X.T.astype("i4"))
    (path / "matrix.mtx.gz").write_bytes(gzip.compress(matrix.getvalue(), 4))
    features = "".join(f"{name}\t{name}\tGene Expression\n" for name in data.var_names)
    (path / "features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (path / "barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(data.obs_names).encode()))


def write_loom(data: anndata.AnnData, path: Path) -> None:
    names = {"Gene": data.var_names.to_numpy()}, {"CellID": data.obs_names.to_numpy()}
    loompy.create(str(path), data.X.T.toarray(), *names)


def write_csv(data: anndata.AnnData, path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=4, newline="") as file:
        table = csv.writer(file)
        table.writerow(["", *data.var_names])
        for name, row in zip(data.obs_names, data.X.astype("i4"), strict=True):
            table.writerow([name, *row.toarray()[0].tolist()])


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
