"""Time and memory on simulated atlases: growth with cells and ranks, and beside the peers."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from harness import EXECUTABLE, LABELS, PEERS, Argument, annotate, measure, parser, priorgraph
from scoring import score, true_labels
from speed import compare


@dataclass(frozen=True)
class Atlases:
    folder: Path
    priors: list[Argument]
    peers: list[str]
    timeout: float

    def file(self, cells: int, seed: int = 1) -> Path:
        """Of 100 types, with about 1,000 expressed genes in 20,000."""
        path = self.folder / f"cells-{cells}-seed-{seed}.h5ad"
        if not path.exists():
            size: list[Argument] = ["--cells", cells, "--types", 100, "--seed", seed]
            priorgraph("simulate", *size, *self.priors, "--output", path)
        return path

    def reference(self, cells: int) -> list[Argument]:
        return ["--reference", self.file(cells), "--labels", LABELS, *self.priors]


def growth(atlases: Atlases) -> None:
    model = atlases.folder / "model.h5"
    for cells in (100_000, 1_000_000):
        # Read once first, so that both sizes come from the page cache.
        priorgraph("inspect", atlases.file(cells))
        print(f"train {cells}:", priorgraph("train", *atlases.reference(cells), "--output", model))
    for cells in (100_000, 1_000_000):
        print(f"annotate {cells}:", annotate(atlases.file(cells), "--model", model)[1])


def launch(atlases: Atlases, ranks: int, *flags: Argument) -> tuple[float, pd.DataFrame]:
    """Trains on 100,000 cells and annotates 50,000, on one thread a rank."""
    output = atlases.folder / "result"
    mpirun: list[Argument] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks]
    files = [*atlases.reference(100_000), "--query", atlases.file(50_000, 2), "--output", output]
    quick: list[Argument] = ["--threads", 1, "--force", "--no-report"]
    cost = measure([*mpirun, EXECUTABLE, "annotate", *files, *quick, *flags])
    record = json.loads((output / "run.json").read_text())
    return cost.seconds, pd.DataFrame({k: v for k, v in record.items() if k.endswith("by_rank")})


def ranks(atlases: Atlases) -> None:
    one, two = launch(atlases, 1)[0], launch(atlases, 2)[0]
    print(f"1 rank {one:.1f} s, 2 ranks {two:.1f} s: {one / two:.2f} times as fast")
    by_rank = launch(atlases, 8)[1]
    shares = by_rank.agg(["mean", "max"]).T
    print("8 ranks:", shares.assign(ratio=shares["max"] / shares["mean"]).round(2), sep="\n")


def search(atlases: Atlases) -> None:
    query, types = atlases.file(50_000, 2), true_labels(atlases.file(100_000))
    exact: list[Argument] = ["--search-cells", 100_000]
    for title, flags in {"approximate": [], "exact": exact}.items():
        output = atlases.folder / "result"
        priorgraph(
            "annotate", *atlases.reference(100_000), "--query", query, "--output", output, *flags
        )
        notes = json.loads((output / "run.json").read_text())["detected"]
        accuracy = score(pd.read_csv(output / "predictions.csv"), true_labels(query), types)[
            "accuracy"
        ]
        print(
            f"{title}: accuracy {accuracy:.4f}", *(n for n in notes if "neighbours" in n), sep="; "
        )


def peers(atlases: Atlases) -> None:
    files = atlases.file(50_000), atlases.file(50_000, 2)
    print(compare(*files, atlases.priors, atlases.peers, 1, atlases.timeout).to_string())


PARTS: dict[str, Callable[[Atlases], None]] = {
    part.__name__: part for part in (growth, ranks, search, peers)
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    options.add_argument(
        "--peers", nargs="*", choices=PEERS, default=["CellTypist", "SingleR", "Seurat"]
    )
    options.add_argument("--timeout", type=float, default=1800, help="seconds for each peer")
    options.add_argument("--folder", type=Path, help="keeps the 10 GB of files for the next run")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        atlases = Atlases(
            given.folder or Path(scratch), given.data.priors("pbmc_3k"), given.peers, given.timeout
        )
        for part in given.parts:
            PARTS[part](atlases)


if __name__ == "__main__":
    main()
