"""Time and memory on simulated atlases of 100 types: growth with cells, and with ranks."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from harness import (
    EXECUTABLE,
    MPIRUN,
    Argument,
    annotate,
    into_page_cache,
    measure,
    parser,
    priorgraph,
)
from scoring import score, true_labels
from simulated import Simulated

TYPES = 100


def growth(files: Simulated) -> None:
    model = files.folder / "model.h5"
    for cells in (100_000, 1_000_000):
        into_page_cache(files.reference(cells, TYPES))
        cost = priorgraph("train", *files.training(cells, TYPES), "--output", model)
        print(f"train {cells}:", cost)
    for cells in (100_000, 1_000_000):
        print(f"annotate {cells}:", annotate(files.reference(cells, TYPES), "--model", model)[1])


def both_files(files: Simulated, cells: int = 100_000) -> list[Argument]:
    """The flags that train on `cells` and annotate 50,000."""
    query = files.query(50_000, TYPES)
    return [*files.training(cells, TYPES), "--query", query, "--output", files.folder / "result"]


def launch(files: Simulated, ranks: int, cells: int) -> tuple[float, pd.DataFrame]:
    flags = [*both_files(files, cells), "--threads", "1", "--force", "--no-report"]
    into_page_cache(files.reference(cells, TYPES))
    cost = measure([*MPIRUN, ranks, EXECUTABLE, "annotate", *flags])
    record = json.loads((files.folder / "result" / "run.json").read_text())
    return cost.seconds, pd.DataFrame({k: v for k, v in record.items() if k.endswith("by_rank")})


def ranks(files: Simulated) -> None:
    for cells in (100_000, 500_000):
        one, two = (launch(files, count, cells)[0] for count in (1, 2))
        print(f"{cells}: 1 rank {one:.1f} s, 2 ranks {two:.1f} s, {one / two:.2f} times as fast")
    shares = launch(files, 8, 100_000)[1].agg(["mean", "max"]).T
    print("8 ranks:", shares.assign(ratio=shares["max"] / shares["mean"]).round(2), sep="\n")


def search(files: Simulated) -> None:
    truth, types = (
        true_labels(files.query(50_000, TYPES)),
        true_labels(files.reference(100_000, TYPES)),
    )
    exact: list[Argument] = ["--search-cells", 100_000]
    for title, flags in {"approximate": [], "exact": exact}.items():
        priorgraph("annotate", *both_files(files), *flags)
        output = files.folder / "result"
        notes = json.loads((output / "run.json").read_text())["detected"]
        accuracy = score(pd.read_csv(output / "predictions.csv"), truth, types)["accuracy"]
        recalls = (note for note in notes if "neighbours" in note)
        print(f"{title}: accuracy {accuracy:.4f}", *recalls, sep="; ")


PARTS: dict[str, Callable[[Simulated], None]] = {
    part.__name__: part for part in (growth, ranks, search)
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    options.add_argument("--folder", type=Path, help="keeps the 10 GB of files for the next run")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = Simulated(given.folder or Path(scratch), given.data.priors("pbmc_3k"))
        for part in given.parts:
            PARTS[part](files)


if __name__ == "__main__":
    main()
