"""Test cases made from the public files: some of their cells, or the cells altered."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from harness import Argument, annotate
from scipy import sparse

warnings.filterwarnings("ignore", "Variable names are not unique")


@cache
def linear_cells(path: Path) -> anndata.AnnData:
    """With any log undone, and upper-case gene names."""
    cells = anndata.read_h5ad(path)
    cells.X = sparse.csr_matrix(cells.X, dtype=np.float32)
    if cells.uns.pop("values") == "log":
        base = 2 if "log2" in cells.uns["note"] else np.e
        cells.X.data = np.expm1(cells.X.data * np.float32(np.log(base)))
    cells.var_names = cells.var_names.str.upper()
    return cells


@contextmanager
def saved(cells: anndata.AnnData) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.h5ad"
        cells.copy().write_h5ad(path)
        yield path


def annotate_cells(cells: anndata.AnnData, *arguments: Argument) -> pd.DataFrame:
    with saved(cells) as query:
        return annotate(query, "--query-scale", "tpm", *arguments)[0]
