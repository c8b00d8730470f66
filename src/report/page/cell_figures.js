// The figures on cell types, other than the map.
"use strict";

function confusionSection() {
  const [header = [], ...body] = lines("confusion.csv");
  const cells = (i, j) => number(body[i][j + 1]);
  const totals = body.map((line) => sum(line.slice(1).map(number)));
  const places = body.map((_, i) => i);
  const given = falling(places.filter((i) => totals[i] > 0), (i) => totals[i]).slice(0, kMostNames).sort((a, b) => a - b);
  const called = [...given, ...places.filter((j) => !given.includes(j) && given.some((i) => cells(i, j) > 0))];
  const share = (i, j) => cells(given[i], called[j]) / totals[given[i]];
  return given.length > 0 && figureSection({
    id: "confusion", title: "Confusion", files: ["confusion.csv"],
    caption: "Where each given type's cells went, for the types that the reference holds.",
    draw: () => heatMap({
      rowNames: given.map((i) => header[i + 1]), columnNames: called.map((j) => header[j + 1]),
      titles: ["given label", "best label"], value: share, scaleTitle: "share of the row",
      scale: { zmin: 0, zmax: 1, colorscale: kRising },
      describe: (i, j) => [`${counted(cells(given[i], called[j]), "cell")}, ${percent(share(i, j))}`],
      print: (i, j) => share(i, j) > 0 && count(cells(given[i], called[j])),
    }),
  });
}

/** Bands from given to predicted labels. Each node is as tall as its cells, with room for its name. */
function flowPlot(flows, origin) {
  const size = (members) => sum(numbers(members, "cells"));
  const all = [...groupBy(flows, (flow) => flow[origin])];
  const largest = new Set(falling(all, ([, members]) => size(members)).slice(0, kMostNames));
  const origins = all.filter((node) => largest.has(node));
  const place = positions(origins.map(([name]) => name));
  const kept = origins.flatMap(([, members]) => members);
  const pull = (members) => sum(members.map((flow) => flow.cells * place.get(flow[origin]))) / size(members);
  const targets = falling(groupBy(kept, (flow) => flow.label), ([, members]) => -pull(members));
  const targetPlace = positions(targets.map(([name]) => name));
  const font = Math.max(origins.length, targets.length) > 40 ? 9 : 12;
  const perCell = 380 / size(kept);

  const stack = (nodes, order) => {
    const tops = new Map();
    let y = 0;
    const middles = nodes.map(([, members]) => {
      const pad = Math.max(3, (font + 3 - perCell * size(members)) / 2);
      const top = (y += pad);
      for (const flow of falling(members, (member) => -order(member))) {
        tops.set(flow, y);
        y += perCell * flow.cells;
      }
      y += pad;
      return (top + y - pad) / 2;
    });
    return { tops, middles, height: y };
  };
  const left = stack(origins, (flow) => targetPlace.get(flow.label));
  const right = stack(targets, (flow) => place.get(flow[origin]));

  const colours = labelColours();
  const steps = Array.from({ length: 17 }, (_, i) => i / 16);
  const course = (flow, x) => {
    const [from, to] = [left, right].map((side) => side.tops.get(flow));
    return from + (to - from) * x * x * (3 - 2 * x);
  };
  const bands = targets.map(([name, members]) => ({
    type: "scatter", mode: "lines", fill: "toself", fillcolor: colours.get(name) ?? kGrey, opacity: 0.7,
    line: { width: 0.3, color: colours.get(name) ?? kGrey }, hoverinfo: "skip",
    x: members.flatMap(() => [...steps, ...[...steps].reverse(), null]),
    y: members.flatMap((flow) => [
      ...steps.map((x) => course(flow, x)),
      ...steps.map((x) => course(flow, x) + perCell * flow.cells).reverse(), null]),
  }));
  const spots = kept.flatMap((flow) => [0.1, 0.3, 0.5, 0.7, 0.9].map((x) => ({ flow, x })));
  const values = {
    type: "scatter", mode: "none", hoverinfo: "text", x: spots.map(({ x }) => x),
    y: spots.map(({ flow, x }) => course(flow, x) + (perCell * flow.cells) / 2),
    text: spots.map(({ flow }) => hover(`${flow[origin]} → ${flow.label}`, counted(flow.cells, "cell"))),
  };

  const height = Math.max(left.height, right.height);
  const names = (nodes) => nodes.map(([name]) => name);
  const axis = (nodes, side) => nameAxis(names(nodes), font, { tickvals: side.middles, range: [height, 0] });
  const [l, r] = [origins, targets].map((nodes) => namesWidth(names(nodes), font) + 60);
  const layout = {
    width: l + 620 + r, height: height + 40, margin: { l, r, t: 30, b: 10 }, showlegend: false, hoverdistance: 60,
    xaxis: nameAxis([origin.replace("_", " "), "predicted label"], 13, { range: [0, 1], side: "top" }),
    yaxis: axis(origins, left), yaxis2: { ...axis(targets, right), side: "right", overlaying: "y", matches: "y" },
  };
  return { traces: [...bands, { ...values, yaxis: "y2" }], layout };
}

function flowSection() {
  const origin = lines("report_flow.csv")[0]?.[0];
  return figureSection({
    id: "flow", title: "Flow of labels", files: ["report_flow.csv"],
    caption: "A band is as wide as its number of cells, and has the colour of the predicted label.",
    draw: () => flowPlot(rows("report_flow.csv"), origin),
  });
}

function markerSection(basis) {
  const draw = () => {
    const table = rows("report_markers.csv");
    const genes = groupBy(table, (row) => row.gene);
    const highest = new Map([...genes].map(([gene, members]) => [gene, Math.max(...numbers(members, "mean"))]));
    const dots = table.map((row) => ({
      row: row.type, column: row.gene, share: number(row.share_expressing), value: row.mean / highest.get(row.gene),
      texts: [`a marker of ${row.marker_of}`, `mean ${row.mean}`, `in ${percent(row.share_expressing)} of cells`],
    }));
    return dotPlot(dots, "mean, over the gene's highest", { cmin: 0, cmax: 1, colorscale: kRising });
  };
  return figureSection({
    id: "markers", title: "Markers", files: ["report_markers.csv"], draw,
    caption: `Each type's first markers, in ${basis}. A dot's area is the share of cells that express the gene.`,
  });
}

function pathwaySection() {
  const learned = lines("report_similarity.csv").some(([channel]) => channel === "pathway (learned sets)");
  const draw = () => {
    const dots = rows("report_pathways.csv").map((row) => ({
      row: row.pathway, column: row.type, share: number(row.share_active), value: number(row.standardised),
      texts: [`mean score ${row.mean}`, `standardised ${row.standardised}`, `scores in ${percent(row.share_active)} of cells`],
    }));
    return dotPlot(dots, "standardised AUCell score", { cmid: 0, colorscale: kDiverging });
  };
  return figureSection({
    id: "pathways", title: "Pathway activity", files: ["report_pathways.csv"], draw,
    caption: "The gene sets in which each type stands out most. A dot's area is the share of cells that score at all." +
      (learned ? " These sets were learned from the reference, each around the gene in its name; --pathways gives known ones." : ""),
  });
}

function pairSection() {
  const types = [...groupBy(rows("report_ligand_receptor.csv"), (row) => row.type)];
  const bar = (row) => ({
    name: `${row.ligand} – ${row.receptor}`, value: number(row.correlation),
    texts: [`correlation ${row.correlation} over ${counted(row.cells, "cell")}`],
  });
  return figureSection({
    id: "pairs", title: "Ligand–receptor pairs", files: ["report_ligand_receptor.csv"],
    caption: "The pairs whose two sides correlate most within a type. This is co-expression, not proof of " +
      "signalling, and over a few dozen cells it is mostly chance.",
    menus: { Type: types.map(([name, pairs]) => `${name} (${counted(pairs[0].cells, "cell")})`) },
    draw: (type) => barPlot(types[type][1].map(bar), "Pearson correlation"),
  });
}

function similaritySection() {
  const [header = [], ...body] = lines("report_similarity.csv");
  const names = header.slice(2);
  const channels = [...groupBy(body, (line) => line[0])];
  const draw = (channel) => {
    const value = (i, j) => number(channels[channel][1][i][j + 2]);
    return heatMap({
      rowNames: names, columnNames: names, value, describe: (i, j) => [`similarity ${value(i, j)}`],
      print: (i, j) => fixed(value(i, j)), scaleTitle: "similarity", scale: { zmin: -1, zmax: 1, colorscale: kDiverging },
    });
  };
  return names.length > 2 && figureSection({
    id: "similarity", title: "Similarity of types", files: ["report_similarity.csv"], draw,
    caption: "The cosine between types' means, each less the average type, over marker genes or a channel's scores.",
    menus: { Channel: channels.map(([name]) => name) },
  });
}

function trainingSection(caption) {
  const table = rows("report_training.csv");
  const traces = ["supervised", "consistency", "reconstruction"].map((name, i) => ({
    type: "scatter", mode: table.length > 20 ? "lines" : "lines+markers", name, line: { color: colour(i) },
    x: numbers(table, "epoch"), y: numbers(table, name),
  }));
  const layout = { width: 820, height: 340, hovermode: "x", xaxis: valueAxis("epoch"), yaxis: valueAxis("loss") };
  return figureSection({
    id: "training", title: "Training", files: ["report_training.csv"], caption, draw: () => ({ traces, layout }),
  });
}
