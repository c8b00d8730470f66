"""Mean accuracy over the real pairs with parts of the method changed, over several seeds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from cases import linear_cells, saved
from harness import LABELS, ROOT, Argument, PublicData, annotate, parser
from scoring import score, true_labels

NETWORK_ALONE: list[Argument] = ["--discriminant-weight", 0, "--own-share", 0, "--smoothing", 0]
FLAGS: dict[str, list[Argument]] = {
    "defaults": [],
    "random sets": ["--random-sets"],
    "expression only": ["--channels", "none"],
    "pathway channel only": ["--channels", "pathway"],
    "ligand-receptor channel only": ["--channels", "ligand-receptor"],
    "no PPMI": ["--walks", 0],
    "no reconstruction": ["--alpha", 1],
    "alpha 0.4": ["--alpha", 0.4],
    "k 5": ["--neighbours", 5],
    "k 5 % of cells": ["--neighbours", 200, "--neighbour-share", 0.05],
    "no alignment": ["--no-alignment"],
    "network alone": NETWORK_ALONE,
    "network alone, random sets": [*NETWORK_ALONE, "--random-sets"],
    "network alone, expression only": [*NETWORK_ALONE, "--channels", "none"],
    "published settings": ["--config", ROOT / "configs" / "paper.ini"],
}
DATABASES = {"WikiPathways": "wikipathways", "Hallmark": "hallmark"}
CELLS_PER_TYPE = {"50 cells a type": 50, "10 cells a type": 10}
SETTINGS = [*FLAGS, *DATABASES, "de novo sets", *CELLS_PER_TYPE]


def score_setting(data: PublicData, setting: str, seed: int) -> Iterator[dict[str, float]]:
    for reference, query in data.pairs():
        flags = ["--labels", LABELS, "--seed", seed, *FLAGS.get(setting, [])]
        if setting != "de novo sets":
            flags += data.priors(reference, DATABASES.get(setting, "reactome"))
        if setting in CELLS_PER_TYPE:
            cells = linear_cells(data.cells(reference))
            cells = cells[np.random.default_rng(seed).permutation(cells.n_obs)]
            place = cells.obs.groupby(LABELS, observed=True).cumcount()
            with saved(cells[place < CELLS_PER_TYPE[setting]]) as path:
                found, _ = annotate(data.cells(query), "--reference", path, *flags)
        else:
            found, _ = annotate(data.cells(query), "--reference", data.cells(reference), *flags)
        yield score(found, true_labels(data.cells(query)), true_labels(data.cells(reference)))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    given = options.parse_args()
    print(f"{'setting':32}accuracy  sd of seeds  macro-F1")
    for setting in given.settings:
        runs = [score_setting(given.data, setting, seed) for seed in range(given.seeds)]
        means = pd.DataFrame(pd.DataFrame(run).mean() for run in runs)
        accuracy, spread, f1 = means.accuracy.mean(), means.accuracy.std(), means.macro_f1.mean()
        print(f"{setting:32}{accuracy:8.4f}{spread:13.4f}{f1:10.4f}", flush=True)


if __name__ == "__main__":
    main()
