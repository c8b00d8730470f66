"""The Python package, beside the program that it runs."""

import logging
import os
import re
import shutil
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import priorgraph as pg
import pytest
from conftest import ENVIRONMENT, EXECUTABLE, ROOT
from input_files import on_scale, read_predictions, save, simulate

MANUAL = (ROOT / "docs" / "python.md").read_text()
AWKWARD_TYPES = {"B cell": "=B, cell", "CD4+ T": "007", "NK": "+x"}


@pytest.fixture(scope="module", autouse=True)
def environment():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (ENVIRONMENT | {"PRIORGRAPH": str(EXECUTABLE.resolve())}).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def reference():
    cells = simulate(240, 1)
    cells.obs["cell_type"] = cells.obs.cell_type.replace(AWKWARD_TYPES)
    return cells


@pytest.fixture(scope="module")
def model(reference, tmp_path_factory):
    return pg.train(reference, "cell_type", tmp_path_factory.mktemp("model") / "a model.h5")


@pytest.fixture
def query():
    cells = simulate(120, 2)
    cells.obs["cell_type"] = cells.obs.cell_type.replace(AWKWARD_TYPES)
    return cells


def panel():
    """Simulated lines, whose responses follow their types."""
    lines = simulate(80, 3)
    noise = np.random.default_rng(0).normal(0, 0.1, (80, 2))
    effects = np.column_stack([lines.obs.cell_type == "NK", lines.obs.cell_type == "β"])
    return lines, pd.DataFrame(3 * effects + noise, lines.obs_names, ["007", "-b"])


def test_fills_what_the_program_writes(priorgraph, model, query, tmp_path):
    path = save(query.copy(), tmp_path)
    priorgraph("annotate", "--model", model, "--query", path, "--output", tmp_path, "--h5ad")
    expected = anndata.read_h5ad(tmp_path / "annotated.h5ad")

    assert pg.annotate(query, model=model, truth="cell_type", probabilities=True) is None
    pd.testing.assert_frame_equal(query.obs.iloc[:, 1:], expected.obs.iloc[:, 1:])
    np.testing.assert_array_equal(query.obsm["X_priorgraph"], expected.obsm["X_priorgraph"])
    assert list(query.obs.priorgraph_best_label) == list(query.obs.cell_type)
    assert list(query.obsm["priorgraph_probabilities"].idxmax(axis=1)) == list(query.obs.cell_type)
    assert query.uns["priorgraph"]["metrics"]["accuracy"] == 1
    query.write_h5ad(tmp_path / "filled.h5ad")


def test_a_copy_from_a_reference_on_two_ranks(reference, query, tmp_path):
    launcher = ["mpirun", "-n", 2, "--oversubscribe"]
    references = [reference[:100], reference[100:]]
    options = {"copy": True, "key_added": "mine", "output": tmp_path, "launcher": launcher}
    filled = pg.annotate(query, reference=references, labels=reference.obs.cell_type, **options)
    assert list(query.obs) == ["cell_type"] and not query.obsm
    assert list(filled.obs.mine_best_label) == list(query.obs.cell_type)
    assert len(filled.obsm["X_mine"]) == len(read_predictions(tmp_path)) == 120


def test_a_second_call_leaves_nothing_of_the_first(model, query):
    query.obs["number"] = np.arange(120) % 4
    pg.annotate(query, model, clusters="number", probabilities=True)
    assert list(query.obs.priorgraph_cluster_label) == list(query.obs.cell_type)
    pg.annotate(query, model)
    assert "priorgraph_cluster_label" not in query.obs and list(query.obsm) == ["X_priorgraph"]


def scaled_with_raw(cells, _):
    scaled = on_scale(cells, "scaled")[:, :50].copy()
    scaled.raw = on_scale(cells, "log")
    return scaled


def scaled_with_layer(cells, _):
    scaled = on_scale(cells, "scaled")
    scaled.layers["mine"] = cells.X
    return scaled


def with_odd_columns(cells, _):
    cells.obs["mixed"] = [1, "1", None] * 40
    cells.obs["a/b"] = "x"
    cells.obs["day"] = pd.Timestamp("2020-01-01")
    cells.obs_names = ["same"] * 120
    return cells


@pytest.mark.filterwarnings("ignore:.*(names are not unique|view)")
@pytest.mark.parametrize(
    ("prepare", "options"),
    [
        (scaled_with_raw, {}),
        (scaled_with_layer, {"matrix": "mine"}),
        (with_odd_columns, {}),
        (lambda cells, _: cells[::-2], {}),
        (lambda cells, _: anndata.AnnData(cells.X.toarray(), cells.obs, cells.var)[5:], {}),
        (lambda cells, folder: anndata.read_h5ad(save(cells, folder), backed="r"), {}),
    ],
    ids=["raw", "layer", "odd-columns", "view", "dense", "backed"],
)
def test_takes_the_objects_that_people_have(model, query, tmp_path, prepare, options):
    cells = prepare(query, tmp_path)
    pg.annotate(cells, model, **options)
    assert list(cells.obs.priorgraph_best_label) == list(cells.obs.cell_type)


def test_errors_are_the_programs(priorgraph, query, tmp_path):
    absent = tmp_path / "absent.h5"
    flags = ["--query", save(query.copy(), tmp_path), "--output", tmp_path, "--quiet"]
    printed = priorgraph("annotate", *flags, "--model", absent, status=2).stderr
    for launcher in (None, "env -u OMPI_MCA_orte_execute_quiet mpirun -n 1".split()):
        with pytest.raises(pg.InputError) as raised:
            pg.annotate(query, absent, launcher=launcher)
        assert printed == f"priorgraph: error: {raised.value}\n"
    with pytest.raises(ValueError, match="no cell column 'absent'.*cell_type"):
        pg.markers(query, "absent")
    with pytest.raises(pg.InputError, match="--no-such-flag"):
        pg.annotate(query, absent, no_such_flag=1)
    assert list(query.obs) == ["cell_type"]


def test_a_missing_or_killed_program_is_an_exception(model, query, monkeypatch):
    with pytest.raises(pg.PriorgraphError, match="ended with status -9"):
        pg.annotate(query, model, launcher=["sh", "-c", "kill -9 $$"])
    monkeypatch.setenv("PRIORGRAPH", "/absent")
    with pytest.raises(pg.PriorgraphError, match="found no program '/absent'"):
        pg.annotate(query, model)


def test_notes_are_logged_and_warnings_raised(model, query, caplog):
    query.X = query.X.toarray()
    query.X[0] = 0
    with caplog.at_level(logging.INFO), pytest.warns(pg.PriorgraphWarning, match="^1 query cells"):
        pg.annotate(query, model)
    assert "annotated 120 cells" in caplog.text
    assert query.obs.priorgraph_label.iloc[0] == "Unknown"


def test_markers_and_crossval_keep_names_as_they_are(reference):
    best = pg.markers(reference, "cell_type", markers_per_type=3)
    assert set(best.type) == set(reference.obs.cell_type) and len(best) == 12
    assert all(int(gene[3:]) < 40 for gene in best.gene[best.type == "=B, cell"])
    results = pg.crossval(reference, "cell_type", folds=2)
    assert list(results.tables["predictions"].best_label) == list(reference.obs.cell_type)
    assert (results.metrics["accuracy"], results.run["options"]["folds"]) == (1, 2)


def test_drug_calls(tmp_path):
    lines, response = panel()
    model = pg.drug.train(lines[:60], response[:60], tmp_path / "drugs.h5")
    held_out = lines[60:].copy()
    assert len(pg.drug.predict(held_out, model).tables["responses"]) == 40
    assert held_out.obsm["priorgraph_response"].corrwith(response[60:]).min(skipna=False) > 0.9
    assert pg.drug.crossval(lines.to_df(), response, folds=2).metrics["rmse"] < 1


def test_the_manuals_python(tmp_path):
    lines, response = panel()
    save(lines, tmp_path, "lines.h5ad")
    response.to_csv(tmp_path / "ic50.csv")
    save(simulate(200, 1), tmp_path, "reference.h5ad")
    save(simulate(100, 2), tmp_path, "query.h5ad")
    script = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL))
    script += "assert list(adata.obs.priorgraph_best_label) == list(adata.obs.cell_type)"
    (tmp_path / "scratch").mkdir()
    variables = os.environ | {"PYTHONPATH": ROOT / "python", "TMPDIR": tmp_path / "scratch"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=variables, check=True)
    assert not any((tmp_path / "scratch").glob("priorgraph-*"))


def test_the_manuals_lines_for_seurat(tmp_path):
    probe = ["Rscript", "-e", "find.package('SeuratObject')"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("R with Seurat is not installed")
    query = simulate(100, 2)
    save(query, tmp_path, "genes.tsv.gz")
    pg.train(simulate(200, 1), "cell_type", tmp_path / "model.h5")
    script = "library(SeuratObject)\n"
    script += "object <- CreateSeuratObject(read.delim('genes.tsv.gz', row.names = 1))\n"
    script += re.search(r"```r\n(.*?)```", MANUAL, re.DOTALL)[1]
    script += "write.csv(object[[]], 'cells.csv')"
    (tmp_path / "script.R").write_text(script)
    variables = os.environ | {"PATH": f"{pg.executable().parent}:{os.environ['PATH']}"}
    subprocess.run(["Rscript", "script.R"], cwd=tmp_path, env=variables, check=True)
    labels = pd.read_csv(tmp_path / "cells.csv").priorgraph_best_label
    assert list(labels) == list(query.obs.cell_type)
