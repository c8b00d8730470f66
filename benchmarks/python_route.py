"""What the Python package adds to the program's time, on simulated cells."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import anndata
from harness import EXECUTABLE, LABELS, ROOT, parser, priorgraph

sys.path.insert(0, str(ROOT / "python"))
import priorgraph as package  # noqa: E402


def compare(folder: Path, repeats: int, **options: Any) -> str:
    """Median seconds on the query's file, and on the query as an AnnData."""
    query = folder / "query.h5ad"
    adata = anndata.read_h5ad(query)
    flags = [f"--{name}={value}" for name, value in options.items()]
    shell, python = [], []
    for _ in range(repeats):
        shell.append(
            priorgraph("annotate", "--query", query, "--output", folder / "out", *flags).seconds
        )
        start = time.perf_counter()
        package.annotate(adata, **options)
        python.append(time.perf_counter() - start)
    alone, wrapped = statistics.median(shell), statistics.median(python)
    return f"program {alone:.2f} s, Python {wrapped:.2f} s, {wrapped / alone - 1:+.0%}"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cells", type=int, default=50_000)
    options.add_argument("--types", type=int, default=100)
    options.add_argument("--repeats", type=int, default=5)
    given = options.parse_args()
    os.environ["PRIORGRAPH"] = str(EXECUTABLE)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reference, model = folder / "reference.h5ad", folder / "model.h5"
        for seed, path in enumerate([reference, folder / "query.h5ad"], 1):
            shape = ["--cells", given.cells, "--types", given.types]
            priorgraph("simulate", *shape, "--seed", seed, "--output", path)
        priorgraph("train", "--reference", reference, "--labels", LABELS, "--output", model)
        print("from a model:", compare(folder, given.repeats, model=model))
        print(
            "from a reference:", compare(folder, given.repeats, reference=reference, labels=LABELS)
        )


if __name__ == "__main__":
    main()
