// The UMAP of sampled cells.
"use strict";

const kMapHeight = 600;

/** A label has one colour in every figure, the most distinct ones going to the most common. */
function labelColours() {
  const types = falling(rows("report_types.csv"), (type) => number(type.cells));
  return new Map(types.map((type, i) => [type.type, colour(i)]));
}

function mapPoints(cells, marker, total, describe = () => "") {
  return {
    type: "scatter", mode: "markers", x: numbers(cells, "umap_1"), y: numbers(cells, "umap_2"),
    marker: { size: total > 2000 ? 4 : total > 400 ? 6 : 8, ...marker }, hoverinfo: "text",
    text: cells.map((cell) => hover(cell.cell, cell.label, `confidence ${cell.confidence}`, describe(cell))),
  };
}

function mapLayout(cells, legendWidth, legendHeight) {
  const axis = (field, title) => {
    const [low, high] = [0, 1].map((share) => quantile(numbers(cells, field), share));
    const pad = 0.05 * (high - low) + 0.5;
    return valueAxis(title, { range: [low - pad, high + pad], showgrid: false, showticklabels: false });
  };
  const margin = { l: 40, r: legendWidth, t: 10, b: 40 + legendHeight, autoexpand: false };
  return {
    margin, width: Math.min(roomForPlot(), legendHeight ? Infinity : 840 + legendWidth),
    height: kMapHeight + margin.t + margin.b, xaxis: axis("umap_1", "UMAP 1"), yaxis: axis("umap_2", "UMAP 2"),
  };
}

/** Writes each group's name over or under its middle cell, unless larger groups' names are in the way. */
function groupLabels(groups, layout) {
  const size = groups.length > 30 ? 9 : 12;
  const perUnit = (axis, pixels) => pixels / (axis.range[1] - axis.range[0]);
  const across = perUnit(layout.xaxis, layout.width - layout.margin.l - layout.margin.r);
  const down = perUnit(layout.yaxis, kMapHeight);
  const placed = [];
  for (const [name, cells] of falling(groups, ([, members]) => members.length)) {
    const [midX, midY] = ["umap_1", "umap_2"].map((field) => quantile(numbers(cells, field), 0.5));
    const [middle] = falling(cells, (cell) => -Math.hypot(cell.umap_1 - midX, cell.umap_2 - midY));
    const text = shortened(name, 26);
    const width = (namesWidth([text], size) + 8) / across;
    const [left, right] = layout.xaxis.range;
    const x = Math.min(Math.max(number(middle.umap_1), left + width / 2), right - width / 2);
    const isFree = (y) => placed.every((other) =>
      Math.abs(other.x - x) > (other.width + width) / 2 || Math.abs(other.y - y) * down > size + 6);
    const y = [1, -1].map((side) => number(middle.umap_2) + (side * (size + 3)) / down).find(isFree);
    if (y !== undefined) placed.push({ x, y, width, text });
  }
  return placed.map(({ x, y, text }) => ({
    x, y, text: plain(text), showarrow: false, font: { size }, borderpad: 0,
    bgcolor: "rgba(255, 255, 255, 0.7)",
  }));
}

function mapByGroup(cells, field) {
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const all = falling(groupBy(cells, (cell) => cell[field] || "(none)"), ([, members]) => members.length);
  const groups = new Map(all.slice(0, kMostNames).sort(([a], [b]) => byName(a, b)));
  if (all.length > kMostNames) groups.set("(all others)", all.slice(kMostNames).flatMap(([, members]) => members));
  const colours = field.endsWith("label") ? labelColours() : new Map();
  if (!["label", "best_label"].includes(field)) {
    for (const name of groups.keys()) if (!colours.has(name)) colours.set(name, colour(colours.size));
  }
  const traces = [...groups].map(([name, members]) => ({
    ...mapPoints(members, { color: colours.get(name) ?? kGrey, opacity: 0.85 }, cells.length,
      (cell) => field !== "label" && `${field.replace("_", " ")}: ${cell[field]}`),
    name: plain(shortened(name)),
  }));
  const entryWidth = namesWidth([...groups.keys()], 12) + 55;
  const below = groups.size > 28;
  const legendRows = Math.ceil(groups.size / Math.max(1, Math.floor((roomForPlot() - 60) / entryWidth)));
  const layout = below ? mapLayout(cells, 10, 20 * legendRows + 30) : mapLayout(cells, entryWidth + 30, 0);
  layout.showlegend = true;
  layout.legend = { itemsizing: "constant", ...(below && { orientation: "h", y: -40 / kMapHeight, yanchor: "top" }) };
  // Batches and Unknown cells lie all over the map, and have no middle.
  const named = [...groups].filter(([name]) => field !== "batch" && colours.has(name));
  layout.annotations = groupLabels(named, layout);
  return { traces, layout };
}

function mapByValue(cells, values, title) {
  const valued = cells.map((cell, i) => ({ ...cell, value: values[i] }));
  // The cells of interest go on top: those of low confidence, or of high score.
  const ordered = falling(valued, (cell) => (title === "confidence" ? cell.value : -cell.value));
  const marker = {
    color: numbers(ordered, "value"), colorscale: "Viridis", colorbar: colourBar(title),
    ...(title === "confidence" ? { cmin: 0, cmax: 1 } : { cmin: quantile(values, 0), cmax: quantile(values, 0.995) }),
  };
  const describe = (cell) => title !== "confidence" && `${title} ${cell.value}`;
  return { traces: [mapPoints(ordered, marker, cells.length, describe)], layout: mapLayout(cells, 110, 0) };
}

function mapSection(total, space) {
  const cells = rows("report_cells.csv");
  const [scoreHeader = [], ...scores] = lines("report_cell_pathways.csv");
  const byGroup = (field) => [field.replace("_", " "), () => mapByGroup(cells, field)];
  const views = [
    ...["label", "best_label", "given_label", "cluster", "batch"]
      .filter((field) => hasColumn("report_cells.csv", field)).map(byGroup),
    ...["confidence", "novelty"].map((field) => [field, () => mapByValue(cells, numbers(cells, field), field)]),
    ...scoreHeader.slice(1).map((name, i) =>
      [`pathway: ${name}`, () => mapByValue(cells, scores.map((line) => number(line[i + 1])), "AUCell score")]),
  ];
  const which = cells.length < total ? `${count(cells.length)} of the ${count(total)} cells, with extra cells of rare types`
    : `all ${counted(total, "cell")}`;
  return figureSection({
    id: "map", title: "Map of the cells", files: ["report_cells.csv", "report_cell_pathways.csv"],
    caption: `A UMAP of ${which}, ${space}. That space is chosen to part the types, so tidy islands do not prove ` +
      "the labels. Drag to zoom, double-click to return, and click the legend to hide a group.",
    menus: { "Colour by": views.map(([name]) => name) }, draw: (view) => views[view][1](),
  });
}
