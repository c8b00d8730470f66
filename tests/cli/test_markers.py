"""The markers command, and the svm and bayes methods, on simulated cells unless a test says so."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

METHODS = ["svm", "bayes"]
DOUBT = 0.02


@pytest.fixture(scope="module")
def files(priorgraph, tmp_path_factory):
    """A reference and a query of the same types."""
    folder = tmp_path_factory.mktemp("cells")
    paths = folder / "reference.h5ad", folder / "query.h5ad"
    for seed, path in enumerate(paths):
        shape = ["--cells", 600, "--genes", 1200, "--types", 6, "--separation", 3]
        priorgraph("simulate", *shape, "--seed", seed, "--output", path)
    return paths


def source(path):
    return ["--reference", path, "--labels", "cell_type"]


def read_cells(path):
    """Log expression by upper-case gene, and the labels."""
    cells = anndata.read_h5ad(path)
    counts = cells.to_df().rename(columns=str.upper)
    labels = cells.obs.cell_type.astype(str).to_numpy()
    return np.log1p(counts.div(counts.sum(axis=1), axis=0) * 1e4), labels


def annotate(priorgraph, query, folder, *flags, ranks=1):
    priorgraph("annotate", "--query", query, *flags, "--output", folder, ranks=ranks)
    return pd.read_csv(folder / "predictions.csv")


def test_markers_describe_the_cells_at_any_ranks_and_threads(priorgraph, files, tmp_path):
    for ranks, threads in (1, 3), (3, 1):
        flags = ["--threads", threads, "--output", tmp_path / str(ranks)]
        priorgraph("markers", *source(files[0]), *flags, ranks=ranks)
    for name in "markers.csv", "markers.gmt":
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()

    values, labels = read_cells(files[0])
    lines = [line.split("\t") for line in (tmp_path / "1" / "markers.gmt").read_text().splitlines()]
    sets = {name: genes for name, _, *genes in lines}
    assert sets.keys() == set(labels)
    for name, rows in pd.read_csv(tmp_path / "1" / "markers.csv").groupby("type"):
        assert list(rows.gene) == sets[name]
        assert list(rows["rank"]) == list(range(1, 66))
        assert rows.distance.is_monotonic_increasing
        own, others = values.loc[labels == name, rows.gene], values.loc[labels != name, rows.gene]
        change = np.log2((np.expm1(own.mean()) + 0.01) / (np.expm1(others.mean()) + 0.01))
        np.testing.assert_allclose(rows.share_expressing, (own > 0).mean(), atol=1e-3)
        np.testing.assert_allclose(rows.share_elsewhere, (others > 0).mean(), atol=1e-3)
        np.testing.assert_allclose(rows.log2_fold_change, change, atol=1e-2)


def test_markers_refuse_labels_that_are_no_types(priorgraph, files, tmp_path):
    table = tmp_path / "labels.csv"
    pd.Series("T", anndata.read_h5ad(files[0]).obs_names.rename("cell"), name="label").to_csv(table)
    flags = ["--reference", files[0], "--labels", table, "--output", tmp_path / "out"]
    assert "needs 2 to" in priorgraph("markers", *flags, status=2, ranks=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "textbook"),
    [
        ("pancreas_baron", {"beta": "INS", "alpha": "GCG", "delta": "SST"}),
        ("pbmc_3k", {"B": "CD79A", "NK": "GNLY", "CD14 monocyte": "S100A8"}),
    ],
)
def test_textbook_markers_lead_in_real_cells(priorgraph, shared, tmp_path, name, textbook):
    priorgraph("markers", *source(shared / "cells" / f"{name}.h5ad"), "--output", tmp_path)
    ranks = pd.read_csv(tmp_path / "markers.csv", index_col=["type", "gene"])["rank"]
    assert ranks[list(textbook.items())].max() <= 5


def svm_scores(reference, labels, query, _):
    svm = LinearSVC(C=0.2, class_weight="balanced", tol=1e-6)
    return svm.fit(normalize(reference), labels).decision_function(normalize(query))


def bayes_scores(reference, labels, query, _):
    reference = pd.DataFrame(normalize(reference))
    thresholds = 0.75 * reference.groupby(labels).mean().max().to_numpy()
    table = (reference > thresholds).groupby(labels).mean()
    bayes = BernoulliNB(alpha=0.02, binarize=None).fit(table.to_numpy(), table.index)
    return bayes.predict_joint_log_proba(1.0 * (normalize(query) > thresholds))


def published_bayes_scores(reference, _, query, markers):
    table = pd.crosstab(markers.type, markers.gene)[reference.columns]
    return BernoulliNB().fit(table, table.index).predict_joint_log_proba(query)


@pytest.mark.parametrize(
    ("flags", "oracle"),
    [
        ("--method svm", svm_scores),
        ("--method bayes", bayes_scores),
        ("--method bayes --bayes-table markers", published_bayes_scores),
    ],
)
def test_probabilities_match_scikit_learn(priorgraph, files, tmp_path, flags, oracle):
    annotate(priorgraph, files[1], tmp_path, *source(files[0]), *flags.split(), "--probabilities")
    markers = pd.read_csv(tmp_path / "markers.csv")
    genes = markers.gene.unique()
    (reference, labels), (query, _) = map(read_cells, files)
    scores = oracle(reference[genes], labels, query[genes], markers)
    ours = pd.read_csv(tmp_path / "probabilities.csv", index_col=0)[np.unique(labels)].to_numpy()
    # Every method spreads some doubt evenly over the types; take it back out.
    ours = np.maximum(ours - DOUBT / ours.shape[1], 0) / (1 - DOUBT)
    # Calibration multiplies all scores by one number, which the close calls reveal.
    top_two = np.argsort(scores)[:, -2:]
    gaps = np.diff(np.take_along_axis(scores, top_two, 1)).ravel()
    odds = np.diff(np.log(np.take_along_axis(ours, top_two, 1) + 1e-30)).ravel()
    readable = (gaps > 0.1) & (odds < 4)
    sharpness = np.median(odds[readable] / gaps[readable])
    assert sharpness > 0
    np.testing.assert_allclose(ours, softmax(sharpness * scores, axis=1), atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_on_three_ranks_gives_the_same_labels(priorgraph, files, tmp_path, method):
    flags = [*source(files[0]), "--method", method]
    direct = annotate(priorgraph, files[1], tmp_path / "direct", *flags, "--threads", 2)
    priorgraph("train", *flags, "--output", tmp_path / "model.h5", ranks=3)
    saved = annotate(
        priorgraph, files[1], tmp_path / "a", "--model", tmp_path / "model.h5", ranks=3
    )
    assert saved[["label", "best_label"]].equals(direct[["label", "best_label"]])
    assert (direct.best_label == read_cells(files[1])[1]).mean() > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_unmeasured_genes_are_told_from_absent_types(priorgraph, files, tmp_path, method):
    cells = anndata.read_h5ad(files[1])
    cells[cells.obs.cell_type == cells.obs.cell_type.mode()[0]].write_h5ad(tmp_path / "one.h5ad")
    cells.X = cells.X.multiply(np.arange(cells.n_vars) % 2).tocsr()
    cells.write_h5ad(tmp_path / "half.h5ad")
    for name, refits in ("one", False), ("half", True):
        query, folder = tmp_path / f"{name}.h5ad", tmp_path / name
        calls = annotate(priorgraph, query, folder, *source(files[0]), "--method", method, ranks=2)
        assert ("refitting without them" in (folder / "run.json").read_text()) == refits
        assert (calls.best_label == read_cells(query)[1]).mean() > 0.85


@pytest.mark.parametrize("method", ["graph", *METHODS])
def test_stress_makes_cross_validation_harder(priorgraph, files, tmp_path, method):
    def kappas(*flags):
        given = [*source(files[0]), "--folds", 2, "--method", method, "--force", *flags]
        priorgraph("crossval", *given, "--output", tmp_path)
        metrics = json.loads((tmp_path / "metrics.json").read_text())
        assert len(pd.read_csv(tmp_path / "predictions.csv")) == 600
        return [trial["kappa"] for trial in metrics["trials"]]

    plain, unbalanced = kappas("--grid", "imbalance=1,1000")
    zeroed = kappas(
        "--zero-share", 0.97, "--grid", "zero-in=query,reference", "zero-unit=genes,values"
    )
    assert plain > 0.9
    assert len({plain, unbalanced, *zeroed}) == 6
    assert max(unbalanced, *zeroed) < plain


def test_groups_stay_whole_in_cross_validation(priorgraph, files, tmp_path):
    batches = anndata.read_h5ad(files[0]).obs.batch.astype(str).to_numpy()
    for flags, folds in ([], 4), (["--folds", 2], 2):
        given = [*source(files[0]), "--method", "bayes", "--group", "batch", *flags, "--force"]
        priorgraph("crossval", *given, "--output", tmp_path, ranks=2)
        fold = pd.read_csv(tmp_path / "predictions.csv").fold
        assert fold.nunique() == folds
        assert (fold.groupby(batches).nunique() == 1).all()
