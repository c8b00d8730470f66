"""Keywords as the program's flags, and objects in memory as files that it reads."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import anndata
import h5py
import numpy as np
import pandas as pd

File: TypeAlias = str | PathLike[str]
Cells: TypeAlias = File | anndata.AnnData | pd.DataFrame
Table: TypeAlias = File | pd.DataFrame | pd.Series
Options: TypeAlias = Mapping[str, object]


def as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def storable(frame: pd.DataFrame, named: set[str]) -> pd.DataFrame:
    """The columns that the program may read, in types that h5ad can hold."""
    columns = {}
    for title, column in frame.items():
        if str(title) not in named and (pd.api.types.is_numeric_dtype(column) or "/" in str(title)):
            continue
        codes, levels = pd.factorize(column.astype("string"))
        columns[str(title)] = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
    return pd.DataFrame(columns, index=pd.Index(frame.index, dtype=object).rename(None))


def write_cells(data: anndata.AnnData, path: Path, matrix: object, named: set[str]) -> None:
    """Only `matrix` if `data` has it; otherwise all matrices, for the program to choose from."""
    matrices = {f"layers/{name}": layer for name, layer in data.layers.items() if name is not None}
    tables = {"obs": data.obs, "var": data.var}
    if data.X is not None:
        matrices["X"] = data.X
    if data.raw is not None:
        matrices["raw/X"], tables["raw/var"] = data.raw.X, data.raw.var
    chosen = matrices.keys() & {matrix, f"{matrix}/X", f"layers/{matrix}"}
    with h5py.File(path, "w") as file:
        for name in chosen or matrices:
            anndata.io.write_elem(file, name, matrices[name])
        for name, table in tables.items():
            anndata.io.write_elem(file, name, storable(table, named))


def to_flags(options: Options, folder: Path) -> list[str]:
    """Writes the values that are data into `folder`."""
    named = {item for value in options.values() for item in as_list(value) if isinstance(item, str)}
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for number, item in enumerate(as_list(value)):
            stem = folder / (f"{name}-{number + 1}" if number else name)
            if isinstance(item, anndata.AnnData):
                matrix = options.get(f"{name}_matrix") or options.get("matrix")
                write_cells(item, stem.with_suffix(".h5ad"), matrix, named)
                flags.append(f"{flag}={stem}.h5ad")
            elif isinstance(item, pd.DataFrame | pd.Series):
                item.to_csv(f"{stem}.csv", index=not isinstance(item.index, pd.RangeIndex))
                flags.append(f"{flag}={stem}.csv")
            elif isinstance(item, bool | np.bool_):
                flags += [flag] if item else []
            elif item is not None:
                flags.append(f"{flag}={item}")
    return flags
