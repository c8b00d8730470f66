"""The figures that a GPU is judged by. With --device cpu, the same on the processor."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from drug_accuracy import panel_flags
from harness import (
    EXECUTABLE,
    LABELS,
    MPIRUN,
    ROOT,
    Argument,
    into_page_cache,
    measure,
    parser,
    priorgraph,
    read_predictions,
)
from simulated import Simulated

TYPES = 100
VIEWS = 3


@dataclass(frozen=True)
class Bench:
    files: Simulated
    drug_data: Path
    device: str
    cells: int
    ranks: list[int]

    def run(self, *arguments: Argument, output: str) -> float:
        path = self.files.folder / output
        return priorgraph(*arguments, "--device", self.device, "--output", path).seconds

    def stage_seconds(self, *flags: Argument) -> dict[str, float]:
        """Of training, with a query too small to count."""
        query = self.files.query(200, TYPES)
        training = self.files.training(self.cells, TYPES)
        self.run("annotate", *training, "--query", query, *flags, output="out")
        return dict(json.loads((self.files.folder / "out/run.json").read_text())["stage_seconds"])


def training(bench: Bench) -> None:
    into_page_cache(bench.files.reference(bench.cells, TYPES))
    seconds = bench.run("train", *bench.files.training(bench.cells, TYPES), output="model.h5")
    stages = bench.stage_seconds()
    print(f"{bench.cells} cells from file to model: {seconds:.1f} s")
    print(*(f"  {stage}: {taken:.2f} s" for stage, taken in stages.items()), sep="\n")
    print(f"neighbours: {stages['neighbours'] / VIEWS:.2f} s a view")


def epoch(bench: Bench) -> None:
    whole_graph: list[Argument] = ["--batch-cells", bench.cells, "--steps", 1]
    short, long = (bench.stage_seconds(*whole_graph, "--epochs", n)["training"] for n in (1, 41))
    ours = (long - short) / 40
    script = ROOT / "benchmarks" / "peers" / "network_epoch.py"
    arguments = [str(bench.cells), str(TYPES), bench.device]
    theirs = float(subprocess.check_output([sys.executable, script, *arguments]))
    print(f"an epoch: {ours:.3f} s; PyTorch {theirs:.3f} s, {theirs / ours:.1f} times as long")


def shallow(bench: Bench) -> None:
    cells, path = 10 * bench.cells, bench.files.folder / "shallow.h5ad"
    shape: list[Argument] = ["--cells", cells, "--types", TYPES, "--expressed", 400]
    priorgraph("simulate", *shape, *bench.files.priors, "--output", path)
    flags: list[Argument] = ["--reference", path, "--labels", LABELS, *bench.files.priors]
    print(f"{cells} cells of 400 genes: {bench.run('train', *flags, output='model.h5'):.1f} s")
    path.unlink()


def ranks(bench: Bench) -> None:
    output = bench.files.folder / "out"
    flags = [*bench.files.training(50_000, TYPES), "--query", bench.files.query(50_000, TYPES)]
    command: list[Argument] = [EXECUTABLE, "annotate", *flags, "--output", output, "--force"]
    measure([*command, "--no-report", "--device", "cpu"])
    expected = read_predictions(output / "predictions.csv").best_label
    for count in bench.ranks:
        measure([*MPIRUN, count, *command, "--no-report", "--device", bench.device])
        same = (read_predictions(output / "predictions.csv").best_label == expected).mean()
        print(f"{count} ranks: {same:.2%} of the labels are those of one CPU rank")


def folds(bench: Bench) -> None:
    flags = panel_flags(bench.drug_data, "gdsc")
    seconds = bench.run("drug", "crossval", *flags, "--folds", "loo", output="folds")
    print(f"every leave-one-out fold of gdsc: {seconds:.0f} s")


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (training, epoch, shallow, ranks, folds)
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    options.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options.add_argument("--cells", type=int, default=1_000_000)
    options.add_argument("--ranks", nargs="+", type=int, default=[1], help="one GPU for each")
    options.add_argument("--folder", type=Path, help="keeps the files for the next run")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = Simulated(given.folder or Path(scratch), given.data.priors("pbmc_3k"))
        bench = Bench(files, given.data.folder / "drug", given.device, given.cells, given.ranks)
        for part in given.parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
