"""Training and annotation as whole processes, beside the peers, in one run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from harness import LABELS, PEERS, Argument, Cost, annotate, parser, run_peer
from scoring import score, true_labels


def compare(
    reference: Path,
    query: Path,
    flags: list[Argument],
    peers: list[str],
    repeats: int,
    timeout: float = 1800,
) -> pd.DataFrame:
    """Each tool's median time over the repeats, with its peak memory and accuracy."""
    tools: dict[str, Callable[[], tuple[pd.DataFrame, Cost]]] = {
        "priorgraph": partial(annotate, query, "--reference", reference, "--labels", LABELS, *flags)
    }
    tools |= {peer: partial(run_peer, peer, reference, query, timeout) for peer in peers}
    runs = []
    for name, tool in [*tools.items()] * repeats:
        try:
            predictions, cost = tool()
        except (TimeoutError, MemoryError) as reason:
            print(f"{name}: {reason}", flush=True)
            continue
        accuracy = score(predictions, true_labels(query), true_labels(reference))["accuracy"]
        runs.append({"tool": name, "accuracy": accuracy, **vars(cost)})
    table = pd.DataFrame(runs).groupby("tool", sort=False).median()
    table["times_ours"] = table.seconds / table.seconds["priorgraph"]
    return table.round(3)


def main() -> None:
    options = parser(f"{__doc__} Other flags go to priorgraph.")
    options.add_argument("--reference", default="pbmc_3k")
    options.add_argument("--query", default="pbmc_zheng_sorted")
    options.add_argument("--peers", nargs="*", choices=PEERS, default=["SingleR", "CellTypist"])
    options.add_argument("--repeats", type=int, default=3)
    given, flags = options.parse_known_args()
    reference, query = given.data.cells(given.reference), given.data.cells(given.query)
    priors = given.data.priors(given.reference)
    print(compare(reference, query, [*priors, *flags], given.peers, given.repeats).to_string())


if __name__ == "__main__":
    main()
