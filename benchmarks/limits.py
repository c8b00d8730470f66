"""How near each stage runs to the machine's limit of memory bandwidth, arithmetic or inflating."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import deflate
import h5py
import numpy as np
import pandas as pd
from harness import EXECUTABLE, into_page_cache, measure, parser, priorgraph
from simulated import Simulated

CORES = len(os.sched_getaffinity(0))
# The default model's sizes, for more than 36 types.
K, VIEW_WIDTH, INPUTS, HIDDEN, EMBEDDING, EPOCHS = 15, 90, 63, 32, 32, 3


def best_rate(amount: float, work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return amount / min(seconds)


def copying_rate() -> float:
    arrays = np.ones((CORES, 2, 1 << 26), np.float32)
    with ThreadPoolExecutor(CORES) as pool:
        return best_rate(arrays.nbytes / 2, lambda: list(pool.map(lambda a: np.copyto(*a), arrays)))


def arithmetic_rate() -> float:
    square = np.ones((3000, 3000), np.float32)
    return best_rate(2 * len(square) ** 3, lambda: square @ square)


def inflating_rate(path: Path) -> tuple[float, float]:
    """Of libdeflate on the file's own chunks, times the cores; and the bytes that they hold."""
    with h5py.File(path) as file:
        lists = [file["X/data"], file["X/indices"]]
        size = lists[0].chunks[0]
        starts = range(0, min(len(lists[0]), 200 * size), size)
        chunks = [one.id.read_direct_chunk((start,))[1] for one in lists for start in starts]
        total = sum(one.nbytes for one in lists)
    rate = best_rate(
        4 * size * len(chunks), lambda: [deflate.zlib_decompress(c, 4 * size) for c in chunks]
    )
    return CORES * rate, total


def work_per_cell(cells: int, types: int, stored: float) -> dict[str, tuple[str, float]]:
    """The bytes or operations that each stage cannot do without."""
    candidates = 8192 * min(max(cells / 440e3, 0.625), 2.25)
    layers = 8 * INPUTS * HIDDEN + 12 * HIDDEN * EMBEDDING + (2 * INPUTS + 12 * EMBEDDING) * types
    return {
        "reading the reference": ("bytes", stored),
        "projecting the reference": ("bytes", stored),
        "neighbours": ("operations", 2 * VIEW_WIDTH * candidates),
        # For each channel, four rows of k + 1 terms read k + 1 entries each.
        "fusion": ("bytes", 2 * 4 * (K + 1) ** 2 * 8),
        # Each of a channel's 24 steps touches a cache line.
        "walks and PPMI": ("bytes", 2 * 24 * 64),
        "training": ("operations", 2 * EPOCHS * layers),
        "reading the query": ("bytes", stored),
        "projecting the query": ("bytes", stored),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cells", type=int, default=500_000)
    options.add_argument("--types", type=int, default=300)
    options.add_argument("--folder", type=Path, help="keeps the files for the next run")
    given = options.parse_args()
    limits = {"bytes": copying_rate(), "operations": arithmetic_rate()}
    with tempfile.TemporaryDirectory() as scratch:
        files = Simulated(given.folder or Path(scratch), given.data.priors("pbmc_3k"))
        training = files.training(given.cells, given.types)
        query, output = files.query(given.cells, given.types), Path(scratch) / "out"
        into_page_cache(files.reference(given.cells, given.types), query)
        priorgraph("annotate", *training, "--query", query, "--output", output)
        seconds = json.loads((output / "run.json").read_text())["stage_seconds"]
        work = work_per_cell(given.cells, given.types, query.stat().st_size / given.cells)
        rows = {}
        for stage, (unit, amount) in work.items():
            # Both the reference and the query get graphs.
            passes = 2 if stage in ("neighbours", "fusion", "walks and PPMI") else 1
            rows[stage] = (seconds.pop(stage), unit, passes * amount * given.cells, limits[unit])
        packed = Path(scratch) / "packed.h5ad"
        priorgraph("simulate", "--cells", 50_000, "--gzip", "--output", packed)
        rate, inflated = inflating_rate(packed)
        taken = measure([EXECUTABLE, "inspect", packed]).seconds
        rows["inspect, 50,000 cells in gzip"] = (taken, "inflated bytes", inflated, rate)
    table = pd.DataFrame(rows, index=["seconds", "unit", "amount", "limit"]).T.infer_objects()
    table["billions a second"] = table.amount / table.seconds / 1e9
    table["limit"] /= 1e9
    table["% of limit"] = 100 * table["billions a second"] / table.limit
    print(table.drop(columns="amount").round(1).to_string())
    print("Other stages:", ", ".join(f"{stage} {taken:.1f} s" for stage, taken in seconds.items()))


if __name__ == "__main__":
    main()
