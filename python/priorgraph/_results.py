"""Runs a command, and reads what it wrote."""

import json
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ._arguments import File, Options, to_flags
from ._program import run

# Columns that stay text even where every name looks like a number.
NAME_COLUMNS = (
    "cell cluster drug drug_name fold gene group pathway sample setting tissue type "
    "label best_label true_label coarse_label coarse_best_label cluster_label"
).split()
# The apostrophe with which the program keeps a spreadsheet from running a name as a formula.
FORMULA_GUARD = r"^'(?=[' \n]*[-=+@\t\r])"


@dataclass(frozen=True)
class Results:
    """What a command wrote: each NAME.csv as `tables[NAME]`, metrics.json and run.json."""

    tables: dict[str, pd.DataFrame]
    metrics: dict[str, Any]
    run: dict[str, Any]


@contextmanager
def output_of(command: str, output: File | None, options: Options) -> Iterator[Path]:
    """Runs a command and yields its output, which is temporary unless `output` is given."""
    flags = dict(options)
    launcher = flags.pop("launcher", None) or []
    if isinstance(launcher, str) or not isinstance(launcher, Sequence):
        raise TypeError("launcher must be a list of words, such as ['mpirun', '-n', '2']")
    scratch = Path(tempfile.mkdtemp(prefix="priorgraph-"))
    try:
        if output is None:
            output, flags["no_report"] = scratch / "output", True
        arguments = to_flags({**flags, "output": Path(output)}, scratch)
        run([*command.split(), *arguments], [str(word) for word in launcher])
        yield Path(output)
    finally:
        # The caller need not wait while a large matrix is deleted. The interpreter does, at exit.
        threading.Thread(target=shutil.rmtree, args=[scratch], daemon=False).start()


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path, dtype=dict.fromkeys(NAME_COLUMNS, "category"), keep_default_na=False, na_values=[""]
    )
    for title in table.columns.intersection(NAME_COLUMNS):
        names = table[title].cat.categories.astype(str).str.replace(FORMULA_GUARD, "", regex=True)
        table[title] = table[title].cat.rename_categories(names)
    return table.set_axis(table.columns.str.replace(FORMULA_GUARD, "", regex=True), axis=1)


def read_record(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def results_of(command: str, output: File | None, options: Options) -> Results:
    with output_of(command, output, options) as folder:
        return Results(
            {path.stem: read_table(path) for path in sorted(folder.glob("*.csv"))},
            read_record(folder / "metrics.json"),
            read_record(folder / "run.json"),
        )
