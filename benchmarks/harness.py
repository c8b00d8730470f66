"""What the benchmarks share: the public data, and running whole processes."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
EXECUTABLE = Path(os.environ.get("PRIORGRAPH", ROOT / "build" / "priorgraph"))
LABELS = "cell_type"
PEERS = {
    "CellTypist": "celltypist",
    "LinearSVC": "svc",
    "Harmony+kNN": "harmony",
    "SingleR": "singler",
    "Seurat": "seurat",
    "scANVI": "scanvi",
}
OUT_OF_MEMORY = re.compile("MemoryError|cannot allocate|bad_alloc|SIGKILL|Failed to retrieve")
Argument = str | int | float | Path
# Followed by the number of ranks.
MPIRUN: list[Argument] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class PublicData:
    """A folder that holds cells/ and priors/."""

    folder: Path

    def cells(self, name: str) -> Path:
        return self.folder / "cells" / f"{name}.h5ad"

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / "cells" / f"{name}.tsv", sep="\t")

    def pairs(self) -> list[tuple[str, str]]:
        return list(self.table("pairs").itertuples(index=False, name=None))

    def priors(self, reference: str, database: str = "reactome") -> list[Argument]:
        """The flags for the prior files of a reference's species."""
        species = self.table("MANIFEST").set_index("name").species[reference]
        folder = self.folder / "priors"
        pathways = folder / f"{database}_{species}.gmt"
        pairs = folder / f"lr_liana_consensus_{species}.tsv"
        return ["--pathways", pathways, "--ligand-receptor", pairs]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument(
        "--data",
        type=lambda text: PublicData(Path(text)),
        default=PublicData(ROOT.parent / "shared" / "data"),
        help="the folder of public data",
    )
    return made


def measure(command: Sequence[Argument], timeout: float = 1800) -> Cost:
    """Runs a command to its end. Memory is the peak of its largest process."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # If memory runs out, the kernel kills this command and nothing else.
        guards = ["choom", "-n", "1000", "--", "timeout", str(timeout)]
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *guards, *map(str, command)],
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode == 124:
            raise TimeoutError(f"not finished after {timeout:g} s")
        if done.returncode == 137 or (done.returncode and OUT_OF_MEMORY.search(done.stderr)):
            raise MemoryError("out of memory")
        if done.returncode != 0:
            raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stderr}")
        return Cost(seconds, int(peak.read()) * 1024 / 1e6)


def into_page_cache(*paths: Path) -> None:
    """So that a time does not depend on what ran before."""
    subprocess.run(["cat", *paths], stdout=subprocess.DEVNULL, check=True)


def priorgraph(*arguments: Argument) -> Cost:
    return measure([EXECUTABLE, *arguments, "--quiet", "--force", "--no-report"])


def read_predictions(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["cell", "label", "best_label"], str)
    return pd.read_csv(path, dtype=text, keep_default_na=False)


def annotate(query: Path, *arguments: Argument) -> tuple[pd.DataFrame, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        cost = priorgraph("annotate", "--query", query, "--output", folder, *arguments)
        return read_predictions(Path(folder) / "predictions.csv"), cost


def peer_command(name: str) -> list[Argument]:
    folder = ROOT / "benchmarks" / "peers"
    if name in ("SingleR", "Seurat"):
        return ["Rscript", folder / "annotate.R", PEERS[name]]
    return [sys.executable, folder / "annotate.py", PEERS[name]]


def run_peer(
    name: str, reference: Path, query: Path, timeout: float = 1800
) -> tuple[pd.DataFrame, Cost]:
    """A peer's best_label and novelty for each query cell."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as output:
        cost = measure([*peer_command(name), reference, query, LABELS, output.name], timeout)
        return read_predictions(Path(output.name)), cost
