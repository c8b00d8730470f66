"""Times leave-one-out on gdsc against PyTorch and scikit-learn, and a simulated full-size panel."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from drug_accuracy import panel_flags, print_scores
from harness import EXECUTABLE, MPIRUN, ROOT, Argument, Cost, measure, parser, priorgraph

LINES = 798


def crossval(ranks: int, output: Path, *flags: Argument) -> Cost:
    command: list[Argument] = [*MPIRUN, ranks, EXECUTABLE, "drug", "crossval", *flags]
    return measure([*command, "--threads", 1, "--output", output, "--quiet", "--no-report"])


def peer_seconds(folder: Path, threads: int) -> float:
    """For all folds, from a sample of five."""
    files = [folder / "gdsc_expression.csv.gz", folder / "gdsc_ic50.csv.gz"]
    script = ROOT / "benchmarks" / "peers" / "drug_refit.py"
    printed = subprocess.check_output([sys.executable, script, *files, "loo", "5", str(threads)])
    return LINES * float(np.median(json.loads(printed)["seconds"]))


def whole_campaign(folder: Path, scratch: Path) -> None:
    flags: list[Argument] = [*panel_flags(folder, "gdsc"), "--folds", "loo"]
    seconds = priorgraph("drug", "crossval", *flags, "--output", scratch / "all").seconds
    print_scores(f"{LINES} folds, with a thread for each core: {seconds:.0f} s", scratch / "all")
    for threads in (1, 2):
        peer = peer_seconds(folder, threads)
        print(f"The peer on {threads} threads: {peer:.0f} s, {peer / seconds:.1f} times as long")


def two_ranks(folder: Path, scratch: Path) -> None:
    flags: list[Argument] = [*panel_flags(folder, "gdsc"), "--folds", "loo", "--shard", "1/6"]
    one, two = (crossval(ranks, scratch / str(ranks), *flags).seconds for ranks in (1, 2))
    kept = [{p.name: p.read_bytes() for p in (scratch / r).rglob("*.h5")} for r in "12"]
    print(f"{len(kept[0])} folds: {one:.1f} s on one rank, {two:.1f} s on two, {one / two:.2f}x")
    print("The results are", "identical" if kept[0] == kept[1] else "DIFFERENT")


def full_size(_: Path, scratch: Path) -> None:
    random = np.random.default_rng(0)
    lines, genes, drugs, programmes = 1000, 17_000, 226, 50
    activity = random.normal(size=(lines, programmes))
    loadings = random.normal(size=(programmes, genes)) * (random.random((programmes, genes)) < 0.05)
    logs = random.normal(6, 2, genes) + 0.5 * activity @ loadings
    expression = anndata.AnnData((logs + random.normal(size=logs.shape)).clip(0).astype("f"))
    expression.obs_names = [f"line{i}" for i in range(lines)]
    expression.var_names = [f"GENE{i}" for i in range(genes)]
    expression.write_h5ad(scratch / "lines.h5ad")
    signal = activity[:, :10] @ random.normal(size=(10, drugs))
    responses = pd.DataFrame(random.normal(signal, 5), index=expression.obs_names).add_prefix("d")
    responses.mask(random.random(signal.shape) < 0.2).to_csv(scratch / "responses.csv")
    files: list[Argument] = ["--expression", scratch / "lines.h5ad"]
    cost = crossval(2, scratch / "full", *files, "--response", scratch / "responses.csv")
    title = f"Simulated, five folds on two ranks: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB"
    print_scores(title, scratch / "full")


def main() -> None:
    parts = {"campaign": whole_campaign, "ranks": two_ranks, "size": full_size}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            parts[part](options.data.folder / "drug", Path(scratch))


if __name__ == "__main__":
    main()
