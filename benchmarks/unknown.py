"""How well cells of a type that the reference lacks are told from the rest."""

from collections.abc import Iterator

import pandas as pd
from cases import linear_cells, saved
from harness import LABELS, Argument, PublicData, annotate, parser, run_peer
from scoring import true_labels
from sklearn.metrics import roc_auc_score

FOREIGN = [("mix_dropseq", "mix_celseq2_5cl"), ("pbmc_3k", "pancreas_enge")]


def left_out_types(data: PublicData) -> Iterator[tuple[str, str, str]]:
    """In each pair with four or more shared types, those with 20 or more query cells."""
    for reference, query in data.pairs():
        counts = true_labels(data.cells(query)).value_counts()
        shared = counts[counts.index.isin(true_labels(data.cells(reference)))]
        if len(shared) >= 4:
            yield from ((reference, query, name) for name in sorted(shared.index[shared >= 20]))


def leave_out(
    data: PublicData, case: tuple[str, str, str], peers: list[str], flags: list[Argument]
) -> dict[str, float]:
    reference, query, left_out = case
    cells, truth = linear_cells(data.cells(reference)), true_labels(data.cells(query))
    scored, new = truth.isin(cells.obs[LABELS]), truth == left_out
    with saved(cells[cells.obs[LABELS] != left_out]) as path:
        ours, _ = annotate(data.cells(query), "--reference", path, "--labels", LABELS, *flags)
        tools = {"priorgraph": ours} | {
            peer: run_peer(peer, path, data.cells(query))[0] for peer in peers
        }
    unknown = ours.label == "Unknown"
    return {
        "new cells Unknown": unknown[new].mean(),
        "right cells Unknown": unknown[ours.best_label == truth].mean(),
    } | {
        f"AUROC {name}": roc_auc_score(new[scored], p.novelty[scored]) for name, p in tools.items()
    }


def main() -> None:
    options = parser(f"{__doc__} Other flags go to priorgraph.")
    options.add_argument("--peers", nargs="*", default=["CellTypist", "SingleR"])
    options.add_argument("--every", type=int, default=1, help="run only every n-th case")
    given, flags = options.parse_known_args()
    cases = list(left_out_types(given.data))[:: given.every]
    scores = pd.DataFrame(leave_out(given.data, case, given.peers, [*flags]) for case in cases)
    print(f"Mean of {len(cases)} types left out\n{scores.mean().round(3).to_string()}")
    for names in FOREIGN:
        reference, query = map(given.data.cells, names)
        ours, _ = annotate(query, "--reference", reference, "--labels", LABELS, *flags)
        new = ~true_labels(query).isin(true_labels(reference))
        print(f"{names[0]} to {names[1]}: {(ours.label[new] == 'Unknown').mean():.3f} Unknown")


if __name__ == "__main__":
    main()
