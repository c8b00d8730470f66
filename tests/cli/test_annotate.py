"""annotate and train, as a user runs them, on simulated cells."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from input_files import TYPES, simulate
from sklearn import metrics

FIXED_COLUMNS = ["cell", "label", "best_label", "confidence", "novelty"]


@pytest.fixture
def annotate(priorgraph, tmp_path):
    """Annotates a query from references, all in memory, and returns the result folder."""

    def run(references, query, *flags, name="out", **options):
        paths = [tmp_path / f"{name}-{i}.h5ad" for i in range(len(references) + 1)]
        for cells, path in zip([query, *references], paths, strict=True):
            cells.write_h5ad(path)
        source = ["--reference", *paths[1:], "--labels", "cell_type"] if references else []
        output = ["--output", tmp_path / name, "--no-report"]
        run.log = priorgraph("annotate", "--query", paths[0], *source, *output, *flags, **options)
        return tmp_path / name

    return run


def predictions(folder):
    return pd.read_csv(folder / "predictions.csv", keep_default_na=False)


def accuracy(folder, query):
    return np.mean(predictions(folder).best_label.to_numpy() == query.obs.cell_type.to_numpy())


def on_platform(cells, seed):
    factors = np.random.default_rng(seed).lognormal(0, 1.2, cells.n_vars)
    cells.X = scipy.sparse.csr_matrix(cells.X.multiply(factors), dtype="f4")
    return cells


def test_metrics_agree_with_scikit_learn_and_count_the_cells_left_out(annotate):
    query = simulate(250, 2, [*TYPES, "new"], strength=0.35)
    folder = annotate([simulate(200, 1, strength=0.35)], query, "--truth", "cell_type")
    found = predictions(folder)
    assert list(found.columns) == FIXED_COLUMNS
    assert list(found.cell) == list(query.obs_names)
    known = (query.obs.cell_type != "new").to_numpy()
    pair = query.obs.cell_type.astype(str)[known], found.best_label[known]
    scores = json.loads((folder / "metrics.json").read_text())
    assert 0.5 < scores["accuracy"] < 1
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert scores["kappa"] == pytest.approx(metrics.cohen_kappa_score(*pair))
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert scores["weighted_f1"] == pytest.approx(metrics.f1_score(*pair, average="weighted"))
    assert scores["confusion"] == metrics.confusion_matrix(*pair).tolist()
    assert scores["cells_left_out"] == 50


def test_labels_do_not_depend_on_the_run_the_truth_threads_or_ranks(annotate):
    data = [simulate(400, 1, strength=0.35)], simulate(1000, 2, strength=0.35)
    first = annotate(*data)
    again = annotate(*data, "--threads", 3, "--truth", "cell_type", name="again")
    assert (first / "predictions.csv").read_bytes() == (again / "predictions.csv").read_bytes()
    for ranks in (2, 3):
        other = predictions(annotate(*data, name=f"ranks{ranks}", ranks=ranks))
        assert np.mean(other.label == predictions(first).label) >= 0.999


def test_a_gpu_agrees_with_the_cpu(annotate):
    data = [simulate(400, 1, strength=0.35)], simulate(600, 2, strength=0.35)
    automatic = annotate(*data)
    if json.loads((automatic / "run.json").read_text())["device"] == "cpu":
        annotate(*data, "--device", "cuda", name="refused", status=2)
        assert "--device cuda" in annotate.log.stderr
        pytest.skip("there is no GPU")
    cpu = annotate(*data, "--device", "cpu", name="cpu")
    assert np.mean(predictions(cpu).label == predictions(automatic).label) >= 0.995


@pytest.mark.parametrize("genes", [slice(None), slice(0, None, 4)])
def test_a_saved_model_gives_the_labels_of_one_call(priorgraph, annotate, tmp_path, genes):
    reference, query = (
        simulate(300, 1, strength=0.6),
        simulate(200, 2, strength=0.6)[:, genes].copy(),
    )
    direct = annotate([reference], query, "--hidden", 16)
    model = tmp_path / "model.h5"
    source = ["--reference", tmp_path / "out-1.h5ad", "--labels", "cell_type", "--hidden", 16]
    priorgraph("train", *source, "--output", model, ranks=2)
    saved = annotate([], query, "--model", model, name="saved")
    assert np.mean(predictions(saved).label == predictions(direct).label) >= 0.99


def test_new_and_empty_cells_are_unknown_unless_the_threshold_is_raised(annotate):
    query = simulate(200, 2, [*TYPES, "new"])
    query.X = scipy.sparse.csr_matrix(query.X.multiply(np.arange(200)[:, None] >= 3))
    found = predictions(annotate([simulate(200, 1)], query))
    foreign = (query.obs.cell_type == "new").to_numpy() | (np.arange(200) < 3)
    assert list(found.label == "Unknown") == list(foreign)
    assert set(found.best_label) == set(TYPES)
    lenient = annotate([simulate(200, 1)], query, "--unknown-threshold", 1000, name="lenient")
    assert "Unknown" not in set(predictions(lenient).label)


def test_a_type_named_unknown_is_told_from_a_rejected_cell(annotate):
    reference = simulate(200, 1)
    reference.obs["cell_type"] = reference.obs.cell_type.replace("NK", "Unknown")
    query = simulate(200, 2, [*TYPES, "new"])
    found = predictions(annotate([reference], query))
    assert list(found.label == "Unknown") == list(query.obs.cell_type.isin(["NK", "new"]))
    assert list(found.rejected) == list(query.obs.cell_type == "new")


def test_levels_clusters_probabilities_and_embedding_agree_with_the_labels(annotate):
    parent = dict(zip(TYPES, ["lymphoid", "lymphoid", "lymphoid", "islet"], strict=True))
    reference, query = simulate(200, 1, strength=0.4), simulate(120, 2, strength=0.4)
    reference.obs["lineage"] = reference.obs.cell_type.map(parent)
    query.obs["leiden"] = np.arange(120) % 4
    flags = ["--labels", "lineage", "--clusters", "leiden", "--probabilities", "--embedding"]
    folder = annotate([reference], query, *flags, ranks=2)
    found = predictions(folder)
    assert list(found.coarse_best_label) == list(found.best_label.map(parent))
    assert (found.coarse_confidence >= found.confidence - 1e-5).all()
    assert list(found.cluster_label) == list(query.obs.cell_type)
    shares = pd.read_csv(folder / "probabilities.csv", index_col=0)
    assert list(shares.idxmax(axis=1)) == list(found.best_label)
    assert np.allclose(shares.sum(axis=1), 1, atol=1e-3)
    assert list(pd.read_csv(folder / "embedding.csv").cell) == list(query.obs_names)


def test_references_and_queries_that_mix_platforms(annotate):
    references = [
        on_platform(simulate(150, 1, TYPES[:3], strength=1), 1),
        on_platform(simulate(150, 2, TYPES[1:], strength=1), 2),
    ]
    parts = [on_platform(simulate(120, seed, strength=1), seed) for seed in (3, 4)]
    query = anndata.concat(parts, label="study")
    folder = annotate(references, query, "--batch", "study", "--truth", "cell_type")
    assert accuracy(folder, query) >= 0.97
    scores = json.loads((folder / "metrics.json").read_text())
    assert scores["silhouette_by_type"] > scores["silhouette_by_batch"]


def test_orthologs_join_two_species(annotate, tmp_path):
    query = simulate(100, 2)
    table = pd.DataFrame({"human_symbol": query.var_names})
    table["mouse_symbol"] = query.var_names = [f"Zfp{600 - i}" for i in range(query.n_vars)]
    table.to_csv(tmp_path / "orthologs.tsv", sep="\t", index=False)
    folder = annotate([simulate(200, 1)], query, "--gene-map", tmp_path / "orthologs.tsv")
    assert accuracy(folder, query) == 1


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--truth", "absent"], "absent"),
        (["--batch", "absent"], "absent"),
        (["--pathways", "absent.gmt"], "absent.gmt"),
        (["--alpha", "1,5"], "--alpha must be a number from 0.01 to 1"),
        (["--memory", 0.01], "does not fit in memory"),
    ],
)
def test_a_fault_gives_one_message_and_no_output(annotate, flags, message, ranks):
    folder = annotate([simulate(40, 1)], simulate(8, 2), *flags, ranks=ranks, status=2)
    errors = [line for line in annotate.log.stderr.splitlines() if "priorgraph: error" in line]
    assert len(errors) == 1
    assert message in errors[0]
    assert not folder.exists()


def test_a_dry_run_estimates_and_writes_nothing(annotate):
    folder = annotate([simulate(40, 1)], simulate(8, 2), "--dry-run")
    assert "suggested: 1 rank" in annotate.log.stdout
    assert not folder.exists()


def test_flags_beat_a_config_file_which_beats_the_defaults_in_the_help(
    priorgraph, annotate, tmp_path
):
    config = tmp_path / "my.ini"
    config.write_text("\ufeff# mine\r\n[network]\r\nHidden = 8\r\nsteps = 5\r\nfolds = 3\r\n")
    folder = annotate([simulate(40, 1)], simulate(8, 2), "--config", config, "--steps", 7)
    options = json.loads((folder / "run.json").read_text())["options"]
    assert (options["hidden"], options["steps"]) == (8, 7)
    words = " ".join(priorgraph("annotate", "--help").stdout.split())
    assert f"the most that a cell has (default: {options['neighbours']})" in words


@pytest.mark.parametrize(
    ("reference", "query"),
    [
        ("pancreas_xin", "pancreas_wang"),
        ("pancreas_baron_human_small", "pancreas_baron_mouse_small"),
    ],
)
def test_real_pairs(priorgraph, shared, tmp_path, reference, query):
    files = [shared / "cells" / f"{name}.h5ad" for name in (reference, query)]
    columns = ["--labels", "cell_type", "--truth", "cell_type"]
    priorgraph(
        "annotate", "--reference", files[0], "--query", files[1], *columns, "--output", tmp_path
    )
    assert json.loads((tmp_path / "metrics.json").read_text())["accuracy"] >= 0.97
