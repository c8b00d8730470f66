// The figures on drug response.
"use strict";

const kModelNames = {
  combined: "priorgraph", graph: "its graph network alone", kernel: "its kernel model alone",
  ridge: "baseline: ridge", tissue_mean: "baseline: tissue mean", drug_mean: "baseline: drug mean",
};
const modelName = (model) => kModelNames[model] ?? model;

// Names of drugs repeat, so their ids stay with them.
const drugTitle = (row) => (row.drug_name && row.drug_name !== row.drug ? `${row.drug_name} (${row.drug})` : row.drug);

/** What responses are called, and the scale that they are drawn on: plain µM becomes its log. */
function responseScale() {
  const [{ unit }] = rows("report_facts.csv");
  if (unit === "none") return { title: "response", of: number };
  if (unit === "uM") return { title: "IC50, log10 µM", of: (field) => Math.log10(number(field)) };
  return { title: `IC50, ${unit.replace("-uM", " µM")}`, of: number };
}

function responseMap(table, sampleOf, shown, allDrugs) {
  const scale = responseScale();
  const samples = distinct(table.map(sampleOf)).slice(0, kMostNames);
  const response = (row) => scale.of(row[shown.field]);
  const every = [...groupBy(table, (row) => row.drug).values()].map((members) => {
    const predicted = members.map((row) => scale.of(row.predicted));
    const centre = mean(predicted);
    return {
      title: drugTitle(members[0]), of: new Map(members.map((row) => [sampleOf(row), row])), centre,
      spread: mean(predicted.map((value) => Math.abs(value - centre))),
    };
  }).filter((drug) => Number.isFinite(drug.centre));
  const chosen = falling(every, (drug) => drug.spread).slice(0, allDrugs ? every.length : 40);
  const drugs = falling(chosen, (drug) => -drug.centre);
  const entry = (i, j) => drugs[i].of.get(samples[j]) ?? {};
  const value = (i, j) => (shown.field === "killed" ? number(entry(i, j).killed)
    : response(entry(i, j)) - (shown.centred ? drugs[i].centre : 0));
  const describe = (i, j) => {
    const row = entry(i, j);
    return [
      `predicted ${fixed(scale.of(row.predicted))} (${fixed(scale.of(row.low))} to ${fixed(scale.of(row.high))})`,
      row.measured && `measured ${fixed(scale.of(row.measured))}`, row.killed && `${percent(row.killed)} killed`, row.call,
    ];
  };
  return heatMap({
    rowNames: drugs.map((drug) => drug.title), columnNames: samples, value, describe,
    scaleTitle: shown.field === "killed" ? "share killed" : scale.title + (shown.centred ? ", centred" : ""),
    scale: shown.field === "killed" ? { zmin: 0, zmax: 1, colorscale: kRising }
      : shown.centred ? { zmid: 0, colorscale: kDiverging } : { colorscale: "Viridis" },
  });
}

function responseSection({ id, title, caption, file, menus = {}, select }) {
  const shown = [
    { name: "predicted", field: "predicted" },
    { name: "predicted, less the drug's mean here", field: "predicted", centred: true },
    { name: "measured", field: "measured" }, { name: "share killed at the dose", field: "killed" },
  ].filter(({ field }) => hasColumn(file, field));
  const drugs = distinct(rows(file).map((row) => row.drug)).length;
  return figureSection({
    id, title, caption, files: [file],
    menus: { Show: shown.map(({ name }) => name), Drugs: drugs > 40 ? ["the 40 that vary most", `all ${drugs}`] : ["all"], ...menus },
    draw: (what, all, ...more) => responseMap(...select(...more), shown[what], all === 1),
  });
}

function sampleResponseSection() {
  const table = rows("report_responses.csv");
  const [{ samples: all }] = rows("report_facts.csv");
  const shown = distinct(table.map((row) => row.sample)).length;
  return responseSection({
    id: "responses", title: "Response by sample", file: "report_responses.csv",
    caption: (shown < all ? `${shown} of the ${count(all)} samples, at even steps through the file. ` : "") +
      "Hover for the 90 % interval.",
    select: () => [table, (row) => row.sample],
  });
}

function groupResponseSection() {
  const groupings = [...groupBy(rows("groups.csv"), (row) => row.grouping)];
  return responseSection({
    id: "groups", title: "Response by group", file: "groups.csv",
    caption: `Means over each group's members, for up to ${kMostNames} groups.`,
    menus: { "Group by": groupings.map(([name]) => name) },
    select: (grouping) => [groupings[grouping][1], (row) => `${row.group} (${count(row.cells)})`],
  });
}

function drugPathwaySection() {
  const drugs = [...groupBy(rows("pathways.csv"), (row) => row.drug).values()];
  const channels = distinct(drugs.flat().map((row) => row.channel));
  const bars = (drug, channel) => falling(drugs[drug].filter((row) => row.channel === channels[channel]).map((row) => ({
    name: row.pathway, value: number(row.correlation), texts: [`correlation ${row.correlation}`, counted(row.genes, "gene")],
  })), (bar) => bar.value);
  return figureSection({
    id: "pathways", title: "Pathways and response", files: ["pathways.csv"],
    caption: "The gene sets whose activity went most with a drug's response in the training samples. A positive " +
      "correlation means a higher value, so resistance for an IC50. These are associations, often with tissue, " +
      "and not causes. Sets named “near” a gene were learned from the samples.",
    menus: { Drug: drugs.map(([row]) => drugTitle(row)), Channel: channels },
    draw: (drug, channel) => barPlot(bars(drug, channel), "correlation with the response"),
  });
}

function scatterSection() {
  const table = rows("report_scatter.csv");
  const scale = responseScale();
  const draw = (centred) => {
    const [x, y] = ["measured", "predicted"].map((field) =>
      table.map((row) => scale.of(row[field]) - (centred ? scale.of(row.drug_mean) : 0)));
    const ends = [0, 1].map((share) => quantile([...x, ...y], share));
    const points = {
      type: "scatter", mode: "markers", x, y, marker: { size: 4, color: colour(0), opacity: 0.45 }, hoverinfo: "text",
      text: table.map((row, i) => hover(row.sample, drugTitle(row), `measured ${fixed(x[i])}, predicted ${fixed(y[i])}`)),
    };
    const equal = { type: "scatter", mode: "lines", x: ends, y: ends, line: { color: "#556070", dash: "dot" }, hoverinfo: "skip" };
    const axis = (side) => valueAxis(`${side} ${scale.title}${centred ? ", less the drug's mean" : ""}`);
    return {
      traces: [points, equal],
      layout: { width: 600, height: 580, showlegend: false, xaxis: axis("measured"), yaxis: axis("predicted") },
    };
  };
  return figureSection({
    id: "scatter", title: "Predicted against measured", files: ["report_scatter.csv"], draw,
    caption: `${counted(table.length, "held-out pair")} of sample and drug, drawn at random if there are more. ` +
      "Much of the agreement may be that drugs differ in strength; take away the drug's mean to see the rest.",
    menus: { Show: ["as they are", "less the drug's mean"] },
  });
}

function spreadSection(per, title, caption) {
  const table = rows("report_spread.csv").filter((row) => row.per === per);
  const traces = table.map((row, i) => ({
    type: "box", orientation: "h", y: [i], hoverinfo: "x", lowerfence: [number(row.p5)], q1: [number(row.p25)],
    median: [number(row.median)], q3: [number(row.p75)], upperfence: [number(row.p95)],
    marker: { color: modelName(row.model).startsWith("baseline") ? "#6b7480" : colour(0) },
  }));
  const layout = {
    width: 820, height: 80 + 38 * table.length, margin: { l: 160, r: 20, t: 15, b: 55 }, showlegend: false,
    xaxis: valueAxis("Spearman correlation", { zeroline: true }),
    yaxis: nameAxis(table.map((row) => modelName(row.model)), 12, { range: [table.length - 0.5, -0.5] }),
  };
  return table.length > 0 && figureSection({
    id: `per-${per}`, title, files: ["report_spread.csv"], draw: () => ({ traces, layout }),
    caption: `${caption} Boxes hold the middle half, and whiskers the middle 90 %.`,
  });
}
