"""CellTypist with a model on disk.

saved_model.py train REFERENCE MODEL.pkl LABELS
saved_model.py apply|vote QUERY MODEL.pkl OUTPUT.csv
"""

import sys

import celltypist

from annotate import load, normalise


def main(action: str, path: str, model: str, last: str) -> None:
    cells = load(path)
    cells = normalise(cells, cells.var_names.unique())
    if action == "train":
        # As its published models are made: on selected genes, which is quicker to apply.
        labels = cells.obs[last].astype(str).to_numpy()
        celltypist.train(cells, labels, n_jobs=-1, use_SGD=True, feature_selection=True).write(
            model
        )
        return
    labels = celltypist.annotate(cells, model, majority_voting=action == "vote").predicted_labels
    column = "majority_voting" if "majority_voting" in labels else "predicted_labels"
    labels[column].rename("best_label").to_csv(last, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
