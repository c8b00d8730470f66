"""Kinds of input that have gone wrong for users of other annotators, each with the right result."""

import itertools
import json

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from input_files import ensembl_ids, on_scale, read_predictions, save, simulate, with_values

pytestmark = pytest.mark.filterwarnings("ignore:Variable names are not unique")


@pytest.fixture(scope="module")
def reference():
    return simulate(240, 1)


@pytest.fixture
def query():
    return simulate(80, 2)


@pytest.fixture
def annotate(priorgraph, reference, tmp_path):
    """Returns the predictions and the log; with status 2, the message alone."""
    turns = itertools.count()

    def run(query, *flags, reference=reference, saved=False, status=0):
        folder = tmp_path / str(next(turns))
        folder.mkdir()
        path = save(query, folder) if isinstance(query, anndata.AnnData) else query
        source = ["--reference", save(reference, folder, "reference.h5ad"), "--labels", "cell_type"]
        if saved:
            priorgraph("train", *source, "--output", folder / "m.h5")
            source = ["--model", folder / "m.h5"]
        done = priorgraph(
            "annotate", "--query", path, *source, "--output", folder, *flags, status=status
        )
        return done.stderr if status else (read_predictions(folder), done.stderr)

    return run


def accuracy(predictions, data):
    return np.mean(predictions.best_label.to_numpy() == data.obs.cell_type.to_numpy())


def assert_same(found, expected):
    assert list(found.best_label) == list(expected.best_label)
    assert np.allclose(found.confidence, expected.confidence, atol=0.02)


def test_rounded_logs_are_not_logged_again(annotate, query):
    expected, log = annotate(query)
    assert "read as counts" in log
    logs = on_scale(query, "log")
    logs.X.data = logs.X.data.round(3)
    found, log = annotate(logs)
    assert "read as natural logs" in log
    assert_same(found, expected)
    assert "read as base-2 logs" in annotate(logs, "--query-scale", "log2")[1]
    assert "too large" in annotate(with_values(query, query.X * 9), "--scale", "log", status=2)


def test_scaled_values_give_way_to_raw_or_counts(annotate, query):
    expected, _ = annotate(query)
    scaled = on_scale(query, "scaled")
    scaled.X.data[0] = np.nan
    assert "X holds scaled" in annotate(scaled, status=2)
    cut = scaled[:, :100].copy()
    cut.raw = on_scale(query, "log")
    scaled.layers["counts"] = query.X
    scaled.layers["unspliced"] = query.X[::-1]
    for data, matrix in [(cut, "raw/X"), (scaled, "layers/counts")]:
        found, log = annotate(data)
        assert f"using {matrix}, 80 cells by 600 genes" in log
        assert_same(found, expected)


def test_antibodies_are_dropped(annotate, query):
    antibodies = anndata.AnnData(scipy.sparse.csr_matrix(np.tile([-1.5, 9000.5], (80, 1))))
    antibodies.obs_names, antibodies.var_names = query.obs_names, ["AB_CD3", "ZNF1"]
    both = anndata.concat([on_scale(query, "log"), antibodies], axis=1)
    both.var["feature_types"] = ["Gene Expression"] * 601 + ["Antibody Capture"]
    found, log = annotate(both)
    assert "dropped 2 features" in log
    assert_same(found, annotate(query)[0])


def test_symbols_are_found_in_a_column_or_a_map(annotate, query, tmp_path):
    symbols = list(query.var_names)
    query.var_names = [f"{name}.5" for name in ensembl_ids(query)]
    message = annotate(query, status=2)
    assert all(part in message for part in ("only 0 of", "'ENSG0", "'ZNF", "--gene-map"))
    pd.Series(symbols, query.var_names).to_csv(tmp_path / "map.csv")
    assert accuracy(annotate(query, "--gene-map", tmp_path / "map.csv")[0], query) == 1
    query.var["official"] = symbols
    found, log = annotate(query, saved=True)
    assert "names in 'official'" in log
    assert accuracy(found, query) == 1
    assert "only 0 of" in annotate(query, "--query-gene-column", "index", status=2)


def test_a_tiny_overlap_is_refused(annotate, query):
    query.var_names = [
        name.title() if i < 9 else f"Gm{i}" for i, name in enumerate(query.var_names)
    ]
    message = annotate(query, status=2)
    assert "only 9 of its 600 genes" in message
    assert "species" in message


def test_repeated_genes_are_summed(annotate, query, reference):
    def split(data):
        half = with_values(data, (data.X / 2).floor())
        return anndata.concat([half, with_values(data, data.X - half.X)], axis=1, merge="same")

    found, log = annotate(split(query), reference=split(reference))
    assert log.count("600 features repeat a gene") == 2
    assert_same(found, annotate(query)[0])


def test_absent_genes_are_not_read_as_zero(annotate, query):
    # Nearly all the markers of one type are gone.
    found, log = annotate(query[:, 32:300].copy(), saved=True)
    assert "55.3 % missing" in log
    assert accuracy(found, query) >= 0.97
    assert "too few genes" in annotate(query[:, :12].copy(), saved=True, status=2)


def test_unlabelled_cells_are_left_out(annotate, query, reference):
    partly = reference.copy()
    partly.obs["cell_type"] = [None] * 6 + ["NA"] * 4 + list(reference.obs.cell_type[10:])
    found, log = annotate(query, reference=partly)
    assert "10 of 240 cells are unlabelled" in log
    assert accuracy(found, query) == 1


def test_a_nullable_index_is_read_and_an_unknown_encoding_named(annotate, query, tmp_path):
    path = save(query, tmp_path)
    with h5py.File(path, "r+") as file:
        for index in ("obs/_index", "var/_index"):
            values = file[index]["values"] if isinstance(file[index], h5py.Group) else file[index]
            file["values"] = values
            del file[index]
            file.move("values", f"{index}/values")
            file[f"{index}/mask"] = np.arange(len(values)) == 599
            file[index].attrs["encoding-type"] = "nullable-string-array"
    found, log = annotate(path)
    assert list(found.cell) == list(query.obs_names)
    assert "80 cells by 599 genes" in log
    with h5py.File(path, "r+") as file:
        file["obs/_index"].attrs["encoding-type"] = "future-array"
    assert "'obs/_index' has the unknown encoding 'future-array'" in annotate(path, status=2)


@pytest.mark.parametrize("width", ["i4", "i8"])
def test_offsets_of_either_width_must_be_consistent(annotate, query, tmp_path, width):
    def with_offsets(place, change):
        offsets = query.X.indptr.astype(width)
        offsets[place] += change
        with h5py.File(save(query, tmp_path), "r+") as file:
            del file["X/indptr"]
            file["X/indptr"] = offsets
        return tmp_path / "csr.h5ad"

    assert accuracy(annotate(with_offsets(0, 0))[0], query) == 1
    assert "decreases" in annotate(with_offsets(45, -(2**31)), status=2)
    assert "overflowed" in annotate(with_offsets(-1, -1), status=2)


def test_a_repeated_run_gives_the_same_bytes(annotate, tmp_path):
    for _ in range(2):
        annotate(simulate(80, 2, strength=0.4))
    first, second = ((tmp_path / turn / "predictions.csv").read_bytes() for turn in "01")
    assert first == second
    assert json.loads((tmp_path / "0" / "run.json").read_text())["seed"] == 0


@pytest.mark.parametrize("strength", [0.15, 0.25, 0.4])
def test_confidence_follows_accuracy(annotate, strength):
    hard = simulate(600, 2, strength=strength)
    found, _ = annotate(hard, reference=simulate(600, 1, strength=strength))
    right = found.best_label.to_numpy() == hard.obs.cell_type.to_numpy()
    sure = found.confidence > found.confidence.median()
    assert right[sure].mean() > right[~sure].mean()
    assert found.confidence.mean() == pytest.approx(right.mean(), abs=0.1)


@pytest.mark.parametrize("cells", [31, 2, 1])
def test_a_tiny_query_is_annotated(annotate, query, cells):
    few = query[:cells].copy()
    assert accuracy(annotate(few)[0], few) == 1


@pytest.mark.parametrize("flags", [[], ["--no-alignment"]])
def test_a_population_in_one_batch_alone_stays_apart(annotate, flags):
    batches = {}
    for batch, types in enumerate([["NK"], ["NK"], ["NK"], ["NK", "B cell"]]):
        data = simulate(60, 2 + batch, types=types)
        gene_effects = np.random.default_rng(batch).lognormal(0, 0.4, data.n_vars)
        batches[str(batch)] = with_values(data, data.X.toarray() * gene_effects)
    query = anndata.concat(batches, label="patient")
    assert accuracy(annotate(query, "--batch", "patient", *flags)[0], query) == 1
