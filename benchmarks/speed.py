"""Accuracy, whole-process time and peak memory, beside the peers."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from harness import (
    LABELS,
    PEERS,
    Argument,
    Cost,
    PublicData,
    annotate,
    into_page_cache,
    measure,
    parser,
    peer_command,
    priorgraph,
    read_predictions,
    run_peer,
)
from scoring import score, true_labels
from simulated import Simulated
from speed_plot import plot_costs

OURS, OURS_SAVED = "priorgraph", "priorgraph (saved)"
SAVED_PEERS = {"CellTypist (saved)": "apply", "CellTypist (saved, voting)": "vote"}
TOOLS = [OURS, *PEERS, OURS_SAVED, *SAVED_PEERS]
# Saved models come from a reference of at most this size, whatever the query's.
SAVED_REFERENCE_CELLS = 5_000
# scANVI takes counts, and minutes even for these, so it is run on no others.
SCANVI_CASES = [
    "pbmc_kang_ctrl:pbmc_3k",
    "pancreas_baron:pancreas_segerstolpe",
    "pancreas_baron_human_small:pancreas_baron_mouse_small",
    "pancreas_baron_mouse_small:pancreas_baron_human_small",
]
CASES = [
    "pbmc_3k:pbmc_zheng_sorted",
    *SCANVI_CASES,
    "50000x100",
    *(f"{cells}x{types}" for cells in (200, 5_000, 50_000, 500_000) for types in (5, 300)),
]
Result = tuple[pd.DataFrame, Cost]


@dataclass(frozen=True)
class Case:
    name: str
    reference: Path
    saved_reference: Path
    query: Path
    flags: list[Argument]


def make_case(name: str, data: PublicData, folder: Path, flags: list[str]) -> Case:
    """CELLSxTYPES is simulated; REFERENCE:QUERY names two public files."""
    if size := re.fullmatch(r"(\d+)x(\d+)", name):
        cells, types = map(int, size.groups())
        files = Simulated(folder, data.priors("pbmc_3k"))
        references = files.reference(cells, types), files.reference(SAVED_REFERENCE_CELLS, types)
        return Case(name, *references, files.query(cells, types), [*files.priors, *flags])
    reference, query = name.split(":")
    path = data.cells(reference)
    return Case(name, path, path, data.cells(query), [*data.priors(reference), *flags])


def annotate_saved(case: Case) -> Result:
    with tempfile.NamedTemporaryFile(suffix=".h5") as model:
        training: list[Argument] = ["--reference", case.saved_reference, "--labels", LABELS]
        priorgraph("train", *training, *case.flags, "--output", model.name)
        return annotate(case.query, "--model", model.name)


def run_saved_peer(case: Case, action: str, folder: Path, timeout: float) -> Result:
    program = peer_command("CellTypist")[0], Path(__file__).parent / "peers" / "saved_model.py"
    model = folder / f"celltypist-{case.saved_reference.stem}.pkl"
    if not model.exists():
        measure([*program, "train", case.saved_reference, model, LABELS])
    with tempfile.NamedTemporaryFile(suffix=".csv") as output:
        cost = measure([*program, action, case.query, model, output.name], timeout)
        return read_predictions(Path(output.name)), cost


def runner(tool: str, case: Case, folder: Path, timeout: float) -> Callable[[], Result]:
    if tool == OURS:
        training: list[Argument] = ["--reference", case.reference, "--labels", LABELS]
        return partial(annotate, case.query, *training, *case.flags)
    if tool == OURS_SAVED:
        return partial(annotate_saved, case)
    if tool in SAVED_PEERS:
        return partial(run_saved_peer, case, SAVED_PEERS[tool], folder, timeout)
    return partial(run_peer, tool, case.reference, case.query, timeout)


def measured(run: Callable[[], Result], case: Case, repeats: int) -> dict[str, Any]:
    """The median of the repeats. Runs of over 20 s are steady enough to take once."""
    into_page_cache(case.reference, case.query)
    costs: list[Cost] = []
    try:
        while len(costs) < repeats and not (costs and costs[0].seconds > 20):
            predictions, cost = run()
            costs.append(cost)
    except (TimeoutError, MemoryError) as reason:
        return {"failure": str(reason)}
    accuracy = score(predictions, true_labels(case.query), true_labels(case.reference))["accuracy"]
    return {"accuracy": accuracy, **pd.DataFrame(costs).median()}


def with_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    """Each tool's time and memory over those of priorgraph at the same job."""
    ours = rows.tool.map(lambda tool: OURS_SAVED if "(saved" in tool else OURS)
    base = rows.set_index(["case", "tool"]).reindex(zip(rows.case, ours, strict=True))
    return rows.assign(
        time_ratio=rows.seconds / base.seconds.to_numpy(),
        memory_ratio=rows.megabytes / base.megabytes.to_numpy(),
    )


def main() -> None:
    options = parser(f"{__doc__} Other flags go to priorgraph.")
    options.add_argument("--cases", nargs="+", default=CASES, help=make_case.__doc__)
    options.add_argument("--reference", help="with --query: one public pair")
    options.add_argument("--query")
    options.add_argument("--peers", nargs="*", choices=TOOLS, default=TOOLS)
    options.add_argument("--repeats", type=int, default=3)
    options.add_argument("--timeout", type=float, default=1800, help="seconds for each peer")
    options.add_argument(
        "--folder",
        type=Path,
        help="keeps the files, and the rows in speed.tsv: a rerun times only priorgraph and "
        "the peers that have no row",
    )
    options.add_argument("--plot", type=Path, help="an SVG file for the simulated cases")
    given, flags = options.parse_known_args()
    if given.reference or given.query:
        given.cases = [f"{given.reference or 'pbmc_3k'}:{given.query or 'pbmc_zheng_sorted'}"]
    saved = [OURS_SAVED] if set(given.peers) & {*SAVED_PEERS, OURS_SAVED} else []
    tools = [tool for tool in TOOLS if tool in {OURS, *given.peers, *saved}]

    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        kept = folder / "speed.tsv"
        earlier = pd.read_csv(kept, sep="\t").to_dict("records") if kept.exists() else []
        rows = {(row["case"], row["tool"]): row for row in earlier}
        columns = ["case", "tool", "accuracy", "seconds", "megabytes", "failure"]
        for name in given.cases:
            case = make_case(name, given.data, folder, flags)
            for tool in tools:
                if tool == "scANVI" and name not in SCANVI_CASES:
                    continue
                if tool in (OURS, OURS_SAVED) or (name, tool) not in rows:
                    run = runner(tool, case, folder, given.timeout)
                    figures = measured(run, case, given.repeats)
                    rows[name, tool] = {"case": name, "tool": tool, **figures}
                    table = pd.DataFrame(rows.values(), columns=columns)
                    table.to_csv(kept, sep="\t", index=False)
        shown = [rows[key] for key in product(given.cases, tools) if key in rows]
        table = with_ratios(pd.DataFrame(shown, columns=columns))
        print(table.round(3).to_string(index=False, na_rep=""))
        if given.plot:
            plot_costs(pd.DataFrame(rows.values(), columns=columns), given.plot)


if __name__ == "__main__":
    main()
