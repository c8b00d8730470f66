"""The commands for drug response."""

from pathlib import Path

import anndata
import pandas as pd

from ._arguments import Cells, File, Table
from ._results import Results, output_of, results_of

__all__ = ["crossval", "predict", "train"]


def train(expression: Cells, response: Table, output: File, **options: object) -> Path:
    """Trains a model for `predict`, and returns the path of its file, `output`."""
    options |= {"expression": expression, "response": response}
    with output_of("drug train", output, options) as model:
        return model


def predict(
    expression: Cells,
    model: File,
    *,
    key_added: str = "priorgraph_response",
    output: File | None = None,
    **options: object,
) -> Results:
    """Predicts responses. The table "responses" has a row for each sample and drug.

    An AnnData also gets obsm[key_added], which has the predictions with a column for each drug.
    """
    options |= {"expression": expression, "model": model}
    results = results_of("drug predict", output, options)
    if isinstance(expression, anndata.AnnData):
        drugs = list(results.tables["drugs"]["drug"])
        predicted = results.tables["responses"]["predicted"].to_numpy().reshape(-1, len(drugs))
        expression.obsm[key_added] = pd.DataFrame(predicted, expression.obs_names, drugs)
    return results


def crossval(
    expression: Cells, response: Table, *, output: File | None = None, **options: object
) -> Results:
    """Cross-validates a panel. The table "scores" has the model beside its baselines."""
    options |= {"expression": expression, "response": response}
    return results_of("drug crossval", output, options)
