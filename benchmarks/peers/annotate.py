"""Runs a Python peer: annotate.py PEER REFERENCE QUERY LABELS OUTPUT.csv

A peer imports only what it needs, since its whole process is timed.
"""

import sys
from typing import Any

import anndata
import numpy as np
import pandas as pd
from scipy import sparse


def load(path: str) -> anndata.AnnData:
    cells = anndata.read_h5ad(path)
    cells.var_names = cells.var_names.str.upper()
    cells.X = sparse.csr_matrix(cells.X, dtype=np.float32)
    if cells.uns.get("values") == "log":
        base = 2 if "log2" in cells.uns["note"] else np.e
        cells.X.data = np.expm1(cells.X.data * np.float32(np.log(base)))
    return cells


def normalise(
    cells: anndata.AnnData, genes: pd.Index, keep_counts: bool = False
) -> anndata.AnnData:
    """Shared genes, with repeats summed, as log(1 + counts per 10,000)."""
    matrix = cells.X
    if not cells.var_names.equals(genes):
        target = genes.get_indexer(cells.var_names)
        kept = np.flatnonzero(target >= 0)
        ones: Any = np.ones(len(kept), np.float32)
        matrix = matrix @ sparse.csr_matrix((ones, (kept, target[kept])), (len(target), len(genes)))
    layers = {"counts": matrix.copy()} if keep_counts else None
    totals = np.maximum(np.asarray(matrix.sum(axis=1)).ravel(), 1e-9)
    matrix.data = np.log1p(matrix.data * np.repeat(1e4 / totals, np.diff(matrix.indptr)))
    return anndata.AnnData(matrix, cells.obs, pd.DataFrame(index=genes), layers=layers)


def run_celltypist(reference: anndata.AnnData, query: anndata.AnnData, labels: Any) -> Any:
    import celltypist

    # Its manual advises stochastic gradient descent for large references.
    model = celltypist.train(reference, labels, n_jobs=-1, use_SGD=len(labels) > 20000)
    result = celltypist.annotate(query, model)
    return result.predicted_labels.predicted_labels, -result.decision_matrix.max(axis=1)


def run_svc(reference: anndata.AnnData, query: anndata.AnnData, labels: Any) -> Any:
    from sklearn.svm import LinearSVC

    model = LinearSVC().fit(reference.X, labels)
    margins = model.decision_function(query.X).reshape(query.n_obs, -1)
    return model.predict(query.X), -margins.max(axis=1)


def run_harmony(reference: anndata.AnnData, query: anndata.AnnData, labels: Any) -> Any:
    import harmonypy
    import scanpy
    from sklearn.neighbors import KNeighborsClassifier

    both = anndata.concat([reference, query], label="study", index_unique="-")
    scanpy.pp.highly_variable_genes(both, n_top_genes=2000, batch_key="study", subset=True)
    scanpy.pp.scale(both, max_value=10)
    scanpy.pp.pca(both, 30)
    points = harmonypy.run_harmony(both.obsm["X_pca"], both.obs, "study").Z_corr.T
    model = KNeighborsClassifier(10, n_jobs=-1).fit(points[: len(labels)], labels)
    votes = model.predict_proba(points[len(labels) :])
    return model.classes_[votes.argmax(axis=1)], -votes.max(axis=1)


def run_scanvi(reference: anndata.AnnData, query: anndata.AnnData, labels: Any) -> Any:
    """The route of its tutorial on label transfer. It takes counts, which are not normalised."""
    import scanpy
    import torch

    # Pyro, which scvi imports, asks for a compiler that later versions of PyTorch lack.
    vars(torch.jit).setdefault("script", lambda function: function)
    import scvi

    scvi.settings.seed = 0
    both = anndata.concat([reference, query], label="study", index_unique="-")
    both.obs["label"] = [*labels, *["unlabelled"] * query.n_obs]
    scanpy.pp.highly_variable_genes(both, n_top_genes=2000, batch_key="study", subset=True)
    scvi.model.SCVI.setup_anndata(both, layer="counts", batch_key="study")
    unsupervised = scvi.model.SCVI(both, n_layers=2, n_latent=30)
    unsupervised.train(enable_progress_bar=False)
    model = scvi.model.SCANVI.from_scvi_model(unsupervised, "unlabelled", labels_key="label")
    model.train(max_epochs=20, n_samples_per_label=100, enable_progress_bar=False)
    shares = model.predict(soft=True)[len(labels) :]
    return shares.idxmax(axis=1), -shares.max(axis=1)


def main(peer: str, reference_path: str, query_path: str, column: str, output: str) -> None:
    reference, query = load(reference_path), load(query_path)
    genes = reference.var_names.intersection(query.var_names).unique()
    reference, query = (normalise(cells, genes, peer == "scanvi") for cells in (reference, query))
    run = {
        "celltypist": run_celltypist,
        "svc": run_svc,
        "harmony": run_harmony,
        "scanvi": run_scanvi,
    }[peer]
    called, novelty = run(reference, query, reference.obs[column].astype(str).to_numpy())
    columns = {"best_label": np.asarray(called), "novelty": np.asarray(novelty)}
    pd.DataFrame(columns).to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
