"""Models that a release wrote, from simulated cells, must open in every later release."""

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
