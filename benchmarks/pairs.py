"""Accuracy on the real reference and query pairs, beside the peers' recorded scores."""

import tempfile
from pathlib import Path

import pandas as pd
from harness import LABELS, Argument, PublicData, annotate, parser, priorgraph
from scoring import score, true_labels

ROUTES = ["de-novo", "priors", "saved"]


def score_pair(
    data: PublicData, reference: str, query: str, route: str, flags: list[Argument]
) -> dict[str, float]:
    source = ["--reference", data.cells(reference), "--labels", LABELS, *flags]
    if route != "de-novo":
        source += data.priors(reference)
    with tempfile.TemporaryDirectory() as folder:
        if route == "saved":
            model = Path(folder) / "model.h5"
            priorgraph("train", *source, "--output", model)
            source = ["--model", model]
        predictions, _ = annotate(data.cells(query), *source)
    return score(predictions, true_labels(data.cells(query)), true_labels(data.cells(reference)))


def main() -> None:
    options = parser(f"{__doc__} Other flags go to priorgraph.")
    options.add_argument("--routes", nargs="+", choices=ROUTES, default=ROUTES)
    given, flags = options.parse_known_args()
    ours = [
        {"reference": reference, "query": query, "tool": route}
        | score_pair(given.data, reference, query, route, [*flags])
        for reference, query in given.data.pairs()
        for route in given.routes
    ]
    peers = given.data.table("peers")
    scores = pd.concat([pd.DataFrame(ours), peers])
    table = scores.pivot_table("accuracy", ["reference", "query"], "tool", sort=False)
    print(table.round(3).to_string(), end="\n\n")
    means = scores.groupby("tool", sort=False).mean(numeric_only=True)
    median_peer = peers.groupby(["reference", "query"]).accuracy.median()
    means["worst_against_median_peer"] = table.sub(median_peer, axis=0).min()
    print(means.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
