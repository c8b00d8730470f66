"""Draws the table of speed.py."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure


def plot_costs(rows: pd.DataFrame, path: Path) -> None:
    """Time and memory against cells, with a column for each job and number of types."""
    sizes = rows.case.str.extract(r"^(?P<cells>\d+)x(?P<types>\d+)$").astype(float)
    rows = pd.concat([rows, sizes], axis=1).dropna(subset=["cells", "seconds"])
    rows = rows[rows.groupby("types").cells.transform("nunique") > 1].sort_values("cells")
    rows["saved"] = rows.tool.str.contains("saved")
    colours = {tool: f"C{i}" for i, tool in enumerate(sorted(set(rows.tool), key=str.lower))}
    panels = rows.groupby(["saved", "types"])
    figure = Figure(figsize=(3 * panels.ngroups, 6), layout="constrained")
    grid = figure.subplots(2, panels.ngroups, sharex=True, sharey="row", squeeze=False)
    lines = {}
    for column, ((saved, types), panel) in zip(grid.T, panels, strict=True):
        column[0].set_title(
            f"{'saved model' if saved else 'train and annotate'}, {types:.0f} types"
        )
        column[1].set_xlabel("cells")
        for axes, cost in zip(column, ["seconds", "megabytes"], strict=True):
            axes.set(xscale="log", yscale="log", ylabel=cost)
            axes.grid(alpha=0.3)
            axes.label_outer()
            for tool, runs in panel.groupby("tool"):
                ours = tool.startswith("priorgraph")
                style = {
                    "color": "black" if ours else colours[tool],
                    "linewidth": 2.5 if ours else 1.2,
                }
                lines[tool.replace("priorgraph (saved)", "priorgraph")] = axes.plot(
                    runs.cells, runs[cost], marker="o", markersize=4, **style
                )[0]
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "priorgraph"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
