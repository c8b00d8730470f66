"""Scores worked out with scikit-learn, apart from the program's own."""

import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from harness import LABELS
from sklearn.metrics import cohen_kappa_score, f1_score

warnings.filterwarnings("ignore", "The number of unique classes")


@cache
def true_labels(path: Path) -> pd.Series:
    with h5py.File(path) as file:
        return pd.Series(anndata.io.read_elem(file["obs"][LABELS])).astype(str)


def score(predictions: pd.DataFrame, truth: pd.Series, types: Iterable[str]) -> dict[str, float]:
    """Over the cells whose true type is among `types`."""
    scored = truth.isin(set(types)).to_numpy()
    truth, called = truth[scored].to_numpy(), predictions[scored]
    right = called.best_label.to_numpy() == truth
    scores = {
        "accuracy": right.mean(),
        "macro_f1": f1_score(truth, called.best_label, labels=np.unique(truth), average="macro"),
        "kappa": cohen_kappa_score(truth, called.best_label),
    }
    if "confidence" in called:
        bins = np.minimum(called.confidence * 10, 9).astype(int)
        scores["ece"] = abs(np.bincount(bins, called.confidence - right)).sum() / len(right)
        scores["unknown"] = (called.label != called.best_label)[right].mean()
    return scores
