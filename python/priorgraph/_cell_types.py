"""The commands for cell types."""

from collections.abc import Sequence
from pathlib import Path

import anndata
import h5py
import pandas as pd

from ._arguments import Cells, File, Table
from ._results import Results, output_of, read_record, read_table, results_of

PREFIX = "priorgraph"


def annotate(
    adata: anndata.AnnData,
    model: File | None = None,
    *,
    reference: Cells | Sequence[Cells] | None = None,
    labels: Table | Sequence[Table] | None = None,
    key_added: str = PREFIX,
    copy: bool = False,
    output: File | None = None,
    **options: object,
) -> anndata.AnnData | None:
    """Labels cells from a `model`, or from a `reference` with `labels`.

    With KEY for `key_added`, this fills obs with KEY_label, KEY_best_label, KEY_confidence and
    KEY_novelty, obsm with X_KEY, and uns[KEY] with a record of the run. With `copy`, a copy is
    filled and returned instead. `output` is a folder that keeps the files and the report.
    """
    if not isinstance(adata, anndata.AnnData):
        raise TypeError(f"adata must be an AnnData, not {type(adata).__name__}")
    options |= {"query": adata, "model": model, "reference": reference, "labels": labels}
    with output_of("annotate", output, options | {"results_h5ad": True}) as folder:
        if copy:
            adata = adata.to_memory(copy=True)
        fill(adata, folder, key_added)
    return adata if copy else None


def fill(adata: anndata.AnnData, folder: Path, key: str) -> None:
    with h5py.File(folder / "results.h5ad") as file:
        columns = anndata.io.read_elem(file["obs"])
        embedding = anndata.io.read_elem(file[f"obsm/X_{PREFIX}"])
    columns.columns = key + columns.columns.str.removeprefix(PREFIX)
    # What an earlier call added under this key would not belong with the new labels.
    earlier = adata.uns.get(key, {}).get("columns", [])
    kept = adata.obs.drop(columns=earlier, errors="ignore")
    adata.obs = kept.assign(**{title: column.array for title, column in columns.items()})
    adata.obsm[f"X_{key}"] = embedding
    adata.obsm.pop(f"{key}_probabilities", None)
    if (folder / "probabilities.csv").exists():
        probabilities = read_table(folder / "probabilities.csv").iloc[:, 1:]
        adata.obsm[f"{key}_probabilities"] = probabilities.set_axis(adata.obs_names)
    run, metrics = read_record(folder / "run.json"), read_record(folder / "metrics.json")
    adata.uns[key] = {
        "columns": list(columns),
        **{name: run[name] for name in ("version", "seed", "detected", "warnings")},
        "metrics": {name: x for name, x in metrics.items() if isinstance(x, int | float)},
    }


def train(
    reference: Cells | Sequence[Cells],
    labels: Table | Sequence[Table],
    output: File,
    **options: object,
) -> Path:
    """Trains a model for `annotate`, and returns the path of its file, `output`."""
    with output_of("train", output, options | {"reference": reference, "labels": labels}) as model:
        return model


def markers(
    reference: Cells | Sequence[Cells],
    labels: Table,
    *,
    output: File | None = None,
    **options: object,
) -> pd.DataFrame:
    """Each type's marker genes, best first."""
    options |= {"reference": reference, "labels": labels}
    return results_of("markers", output, options).tables["markers"]


def crossval(
    reference: Cells | Sequence[Cells],
    labels: Table | Sequence[Table],
    *,
    output: File | None = None,
    **options: object,
) -> Results:
    """Cross-validates a reference. The table "predictions" has each cell's held-out label."""
    return results_of("crossval", output, options | {"reference": reference, "labels": labels})
