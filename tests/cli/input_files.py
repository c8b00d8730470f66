"""Small simulated data sets, and writers of each input format."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

GENES = 600
TYPES = ["B cell", "CD4+ T", "NK", "β"]


def simulate(cells, seed, types=TYPES, strength=2.0):
    """Counts in which each of the types has 40 genes raised; other names get genes of their own."""
    means = np.random.default_rng(0).lognormal(-0.5, 1.0, GENES)
    random = np.random.default_rng(seed)
    labels = [types[cell % len(types)] for cell in range(cells)]
    rates = means * random.uniform(0.6, 1.6, (cells, 1))
    for cell, label in enumerate(labels):
        first = 40 * (TYPES.index(label) if label in TYPES else len(TYPES))
        rates[cell, first : first + 40] *= np.exp(strength)
    return anndata.AnnData(
        scipy.sparse.csr_matrix(random.poisson(rates), dtype="f4"),
        obs=pd.DataFrame({"cell_type": labels}, index=[f"cell{seed}-{i}" for i in range(cells)]),
        var=pd.DataFrame(index=[f"ZNF{i}" for i in range(GENES)]),
    )


def ensembl_ids(data):
    return [f"ENSG{int(name[3:]):011}" for name in data.var_names]


def with_values(data, values):
    return anndata.AnnData(values, obs=data.obs.copy(), var=data.var.copy())


def on_scale(data, scale):
    if scale == "counts":
        return data.copy()
    counts = data.X.toarray().astype("f8")
    share = counts / counts.sum(axis=1, keepdims=True)
    logs = np.log1p(1e4 * share)
    values = {
        "tpm": 1e6 * share,
        "log": logs,
        "log2": np.log2(1 + 1e6 * share),
        "scaled": (logs - logs.mean(axis=0)) / (logs.std(axis=0) + 1e-9),
    }[scale]
    return with_values(data, scipy.sparse.csr_matrix(values, dtype="f4"))


def write_h5ad(data, path, compression=None):
    data.write_h5ad(path, compression=compression)
    return path


def write_tenx_hdf5(data, path, version):
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix" if version == 3 else "hg19")
        lists = {name: getattr(data.X, name) for name in ("data", "indices", "indptr")}
        lists |= {"shape": data.shape[::-1], "barcodes": np.array(data.obs_names, "S")}
        symbols, ids = ("features/name", "features/id") if version == 3 else ("gene_names", "genes")
        lists |= {symbols: np.array(data.var_names, "S"), ids: np.array(ensembl_ids(data), "S")}
        for name, values in lists.items():
            group.create_dataset(name, data=values, compression="gzip", shuffle=True)
    return path


def write_tenx_folder(data, path, suffix=""):
    path.mkdir()
    genes = zip(ensembl_ids(data), data.var_names, strict=True)
    opener = gzip.open if suffix else open
    with opener(path / f"matrix.mtx{suffix}", "wb") as file:
        scipy.io.mmwrite(file, data.X.T)
    with opener(path / f"features.tsv{suffix}", "wt") as file:
        file.writelines(f"{id_}\t{name}\tGene Expression\n" for id_, name in genes)
    with opener(path / f"barcodes.tsv{suffix}", "wt") as file:
        file.writelines(name + "\n" for name in data.obs_names)
    return path


def write_loom(data, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=data.X.T.toarray(), chunks=(64, 16), compression="gzip")
        file["row_attrs/Gene"] = np.array(data.var_names, "S")
        file["col_attrs/CellID"] = np.array(data.obs_names, "S")
        escaped = [name.encode("ascii", "xmlcharrefreplace") for name in data.obs.cell_type]
        file["col_attrs/cell_type"] = np.array(escaped)
    return path


def write_text(frame, path, **options):
    frame.to_csv(path, **options)
    return path


FORMATS = {
    "csr.h5ad": write_h5ad,
    "gzip.h5ad": lambda data, path: write_h5ad(data, path, "gzip"),
    "csc.h5ad": lambda data, path: write_h5ad(with_values(data, data.X.tocsc()), path, "lzf"),
    "dense.h5ad": lambda data, path: write_h5ad(with_values(data, data.X.toarray()), path, "gzip"),
    "v2.h5": lambda data, path: write_tenx_hdf5(data, path, 2),
    "v3.h5": lambda data, path: write_tenx_hdf5(data, path, 3),
    "folder": write_tenx_folder,
    "gzip-folder": lambda data, path: write_tenx_folder(data, path, ".gz"),
    "cells.loom": write_loom,
    "cells.csv": lambda data, path: write_text(data.to_df(), path),
    "genes.tsv.gz": lambda data, path: write_text(data.to_df().T, path, sep="\t"),
    "excel.csv": lambda data, path: write_text(
        data.to_df().T, path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
}


def save(data, folder, name="csr.h5ad"):
    """Writes `data` in the format that `name` has in FORMATS, or else as h5ad."""
    return FORMATS.get(name, write_h5ad)(data, folder / name)


def read_predictions(folder):
    names = dict.fromkeys(["cell", "label", "best_label"], str)
    return pd.read_csv(folder / "predictions.csv", dtype=names, keep_default_na=False)
