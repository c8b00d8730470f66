"""Models and checkpoints that a release wrote, of simulated cells, must open in later ones."""

import tarfile

import pandas as pd
import pytest
from conftest import ROOT
from input_files import simulate

MODELS = ROOT / "tests" / "models"


@pytest.mark.parametrize("genes", [slice(None), slice(0, None, 2)], ids=["whole", "refitted"])
@pytest.mark.parametrize("model", sorted(MODELS.glob("cells-*.h5")), ids=lambda path: path.stem)
def test_a_released_model_annotates(priorgraph, tmp_path, model, genes):
    query = simulate(40, 2)[:, :200][:, genes].copy()
    query.write_h5ad(tmp_path / "query.h5ad")
    priorgraph(
        "annotate", "--model", model, "--query", tmp_path / "query.h5ad", "--output", tmp_path
    )
    assert list(pd.read_csv(tmp_path / "predictions.csv").best_label) == list(query.obs.cell_type)


@pytest.mark.parametrize("model", sorted(MODELS.glob("drugs-*.h5")), ids=lambda path: path.stem)
def test_a_released_drug_model_predicts(priorgraph, tmp_path, model):
    """The response to drug "a" rises with the first 40 genes."""
    lines = simulate(40, 2)[:, :200].to_df()
    lines.to_csv(tmp_path / "lines.csv", index_label="line")
    flags = ["--model", model, "--expression", tmp_path / "lines.csv", "--output", tmp_path]
    priorgraph("drug", "predict", *flags)
    predicted = pd.read_csv(tmp_path / "responses.csv").query("drug == 'a'").set_index("sample")
    assert predicted.predicted.corr(lines.iloc[:, :40].sum(axis=1)) > 0.8


STAGES = {
    "coordinates": "from the saved coordinates",
    "graphs": "from the saved graphs",
    "epoch": "after epoch 10",
    "model": "from the saved model",
    "part-1": "after part-1",
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(
    "archive", sorted(MODELS.glob("checkpoints-*")), ids=lambda path: path.name
)
def test_a_released_checkpoint_resumes(priorgraph, tmp_path, archive, stage):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path)
    for later in list(STAGES)[list(STAGES).index(stage) + 1 :]:
        next(tmp_path.glob(f"saved/*/{later}.h5")).unlink()
    files = "--reference cells.csv --labels cell_type --query cells.csv --checkpoint saved"
    flags = f"{files} --components 8 --steps 10 --output out --no-report".split()
    assert f"resuming {STAGES[stage]}" in priorgraph("annotate", *flags, cwd=tmp_path).stderr
    truth = pd.read_csv(tmp_path / "cells.csv").cell_type
    assert list(pd.read_csv(tmp_path / "out" / "predictions.csv").best_label) == list(truth)
