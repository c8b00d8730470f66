"""One data set gets the same labels in every format, and its annotated copy keeps everything."""

import json

import anndata
import h5py
import numpy as np
import pytest
from input_files import FORMATS, on_scale, read_predictions, save, simulate

SCALES = ["counts", "tpm", "log", "log2"]


@pytest.fixture(scope="module")
def query():
    # Weak markers, so that a small error in reading would change labels.
    return simulate(200, 2, strength=0.6)


@pytest.fixture(scope="module")
def model(priorgraph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    reference = save(simulate(300, 1, strength=0.6), folder, "cells.loom")
    priorgraph(
        "train", "--reference", reference, "--labels", "cell_type", "--output", folder / "m.h5"
    )
    return folder / "m.h5"


@pytest.fixture(scope="module")
def annotate(priorgraph, model):
    def run(path, *flags, ranks=1):
        output = path.parent / "out"
        priorgraph(
            "annotate", "--query", path, "--model", model, "--output", output, *flags, ranks=ranks
        )
        return read_predictions(output).set_index("cell")

    return run


@pytest.fixture(scope="module")
def expected(annotate, query, tmp_path_factory):
    return annotate(save(query, tmp_path_factory.mktemp("plain")))


@pytest.mark.parametrize(("turn", "name"), list(enumerate(FORMATS)))
def test_format_scale_and_order_change_no_label(
    priorgraph, annotate, query, expected, tmp_path, turn, name
):
    random = np.random.default_rng(turn)
    for scale in SCALES:
        shuffled = query[random.permutation(query.n_obs), random.permutation(query.n_vars)].copy()
        values = on_scale(shuffled, scale)
        (tmp_path / scale).mkdir()
        path = save(values, tmp_path / scale, name)
        found = json.loads(priorgraph("inspect", path, "--json").stdout)
        assert found["used"]["scale"] == scale
        assert found["sum"] == pytest.approx(values.X.astype("f8").sum())
        if scale == SCALES[turn % len(SCALES)]:
            labels = annotate(path, ranks=1 + turn % 3).best_label
            assert list(labels.index) == list(shuffled.obs_names)
            assert (labels[expected.index] == expected.best_label).mean() >= 0.995


def test_loom_names_stored_as_printed_bytes_are_read_as_names(annotate, query, expected, tmp_path):
    path = save(query, tmp_path, "cells.loom")
    with h5py.File(path, "r+") as file:
        for name in ("row_attrs/Gene", "col_attrs/CellID"):
            printed = [repr(bytes(text)) for text in file[name]]
            del file[name]
            file[name] = printed
    assert annotate(path).best_label.to_dict() == expected.best_label.to_dict()


@pytest.mark.parametrize(
    ("name", "ranks"), [("gzip.h5ad", 1), ("cells.loom", 3), ("gzip-folder", 2)]
)
def test_the_annotated_copy_keeps_the_query(annotate, query, tmp_path, name, ranks):
    data = query.copy()
    data.uns["note"] = "kept"
    predictions = annotate(save(data, tmp_path, name), "--h5ad", ranks=ranks)
    copy = anndata.read_h5ad(tmp_path / "out" / "annotated.h5ad")
    assert (copy.X != query.X).nnz == 0
    assert list(copy.var_names) == list(query.var_names)
    assert list(copy.obs_names) == list(query.obs_names)
    assert list(copy.obs.priorgraph_label) == list(predictions.label)
    assert np.allclose(copy.obs.priorgraph_confidence, predictions.confidence, atol=1e-3)
    assert np.isfinite(copy.obsm["X_priorgraph"]).all()
    assert name == "gzip-folder" or list(copy.obs.cell_type) == list(query.obs.cell_type)
    assert name != "gzip.h5ad" or copy.uns["note"] == "kept"


def test_awkward_names_stay_text(priorgraph, tmp_path):
    data = simulate(121, 3)
    names = {"B cell": "=cmd|' /C calc'!A0", "NK": '<b>"NK", bright</b>'}
    data.obs["cell_type"] = [*data.obs.cell_type.replace(names)[:-1], "only one"]
    data.obs_names = ["@cell", "same", "same", *data.obs_names[3:]]
    path = save(data, tmp_path)
    output = tmp_path / "out"
    priorgraph(
        "annotate",
        "--query",
        path,
        "--reference",
        path,
        "--labels",
        "cell_type",
        "--output",
        output,
    )
    found = read_predictions(output)
    assert list(found.cell[:4]) == ["'@cell", "same", "same", "cell3-3"]
    assert list(found.best_label[4:8]) == ["'" + names["B cell"], "CD4+ T", names["NK"], "β"]
    for page in output.glob("*.html"):
        assert '<b>"NK' not in page.read_text()
