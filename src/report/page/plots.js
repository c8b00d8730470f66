// The kinds of plot. Plotly reads markup in every string, so names reach it through plain() alone.
"use strict";

const kFont = "Arial, Helvetica, sans-serif";
// Of groups in a legend or along an axis.
const kMostNames = 150;
const kGrey = "#b4b9c0";
const kRising = [[0, "#f3f6fa"], [0.15, "#c3d9ee"], [0.5, "#4d94c9"], [1, "#0a2c66"]];
const kDiverging = [[0, "#1f5fa8"], [0.25, "#7fb2d8"], [0.5, "#f3f1ee"], [0.75, "#ee9873"], [1, "#b01c2e"]];
const kColours = [
  "#1f6fc4", "#f28c1b", "#239b48", "#d62839", "#8455c7", "#8a5430", "#ee6fc0", "#12bccb", "#b3b800", "#14284b",
  "#86c5ff", "#ffc400", "#7fdc6a", "#ff9d8f", "#c9a5f5", "#5c6b14", "#9c0f68", "#006b6b", "#d4b483", "#4b1fe0",
];

function colour(i) {
  if (i < kColours.length) return kColours[i];
  return `hsl(${Math.round(i * 137.508) % 360}, ${[85, 55][i % 2]}%, ${[30, 48, 68][i % 3]}%)`;
}

function plain(text) {
  // Saving a figure decodes entities a second time, so an invisible joiner breaks what looks like one.
  const unlikeEntities = String(text).replace(/&(?=[#\w]+;)/g, "&\u2060");
  return unlikeEntities.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

const hover = (...texts) => texts.filter(Boolean).map(plain).join("<br>");

/** Cuts a long name in the middle, as names often differ at their ends. Hovering shows it whole. */
function shortened(name, most = 40) {
  const letters = [...name];
  if (letters.length <= most) return name;
  return `${letters.slice(0, most - 13).join("")}…${letters.slice(-12).join("")}`;
}

const ruler = document.createElement("canvas").getContext("2d");
function namesWidth(names, size, letters) {
  ruler.font = `${size}px ${kFont}`;
  return names.reduce((widest, name) => Math.max(widest, ruler.measureText(shortened(name, letters)).width), 0);
}

function baseLayout(width) {
  return {
    width, height: 420, hovermode: "closest", font: { family: kFont, size: 12, color: "#1d2530" },
    margin: { l: 70, r: 20, t: 20, b: 60 }, hoverlabel: { bgcolor: "#fff", align: "left" },
  };
}

const roomForPlot = () => document.querySelector(".frame").clientWidth;
const valueAxis = (title, more) => ({ title: { text: title }, zeroline: false, gridcolor: "#eceef1", ...more });
const colourBar = (title) => ({
  title: { text: `<br>${title}`, side: "right", font: { size: 12 } }, lenmode: "pixels", len: 190, thickness: 12, y: 1, yanchor: "top",
  outlinewidth: 0,
});

/** Names at the places 0, 1, ..., so that none is taken for a number or a date. */
function nameAxis(names, size, more, letters) {
  return {
    tickvals: names.map((_, i) => i), ticktext: names.map((name) => plain(shortened(name, letters))),
    tickfont: { size }, ticks: "outside", ticklen: 3, tickcolor: kGrey,
    range: [-0.5, names.length - 0.5], zeroline: false, showgrid: false, ...more,
  };
}

/** A grid that keeps every name legible, and scrolls if it must. Returns a layout and a square's side. */
function grid(rowNames, columnNames, [rowTitle, columnTitle] = []) {
  const size = Math.max(rowNames.length, columnNames.length) > 40 ? 9 : 12;
  const rowLetters = columnNames.length > 30 ? 40 : 70;
  const margin = {
    l: namesWidth(rowNames, size, rowLetters) + (rowTitle ? 45 : 15), r: 110,
    t: namesWidth(columnNames, size) + (columnTitle ? 45 : 15), b: 10,
  };
  const fitting = (roomForPlot() - margin.l - margin.r) / columnNames.length;
  const across = Math.max(size + 1, Math.min(fitting, 44));
  const down = Math.max(size + 2, Math.min(across, 640 / rowNames.length));
  const height = margin.t + down * rowNames.length;
  margin.b += Math.max(0, margin.t + 200 - height);
  const title = (text) => text && { text, standoff: 10 };
  const layout = {
    margin, width: margin.l + across * columnNames.length + margin.r, height: height + margin.b, showlegend: false,
    xaxis: nameAxis(columnNames, size, { side: "top", tickangle: -90, title: title(columnTitle) }),
    yaxis: nameAxis(rowNames, size, { range: [rowNames.length - 0.5, -0.5], title: title(rowTitle) }, rowLetters),
  };
  return { layout, side: Math.min(across, down) };
}

/** `values` and `describe` take a row and a column. `scale` holds Plotly's zmin, zmax and colorscale. */
function heatMap({ rowNames, columnNames, titles, value, describe, scaleTitle, scale, print }) {
  const each = (entry) => rowNames.map((_, i) => columnNames.map((_, j) => entry(i, j)));
  const { layout, side } = grid(rowNames, columnNames, titles);
  const z = each((i, j) => (Number.isFinite(value(i, j)) ? value(i, j) : null));
  if (print && side >= 30) {
    layout.annotations = each((y, x) => ({
      x, y, text: print(y, x), showarrow: false, font: { size: 10, color: Math.abs(z[y][x]) > 0.6 ? "#fff" : "#000" },
    })).flat().filter((annotation) => annotation.text);
  }
  const trace = {
    type: "heatmap", z, hoverinfo: "text", colorbar: colourBar(scaleTitle), ...scale,
    text: each((i, j) => hover(rowNames[i], columnNames[j], ...describe(i, j))),
  };
  return { traces: [trace], layout };
}

/** Each dot has a `row` and a `column` name, a `share` for its area, a `value` and some `texts`. */
function dotPlot(dots, scaleTitle, scale) {
  const [rowNames, columnNames] = ["row", "column"].map((side) => distinct(dots.map((dot) => dot[side])));
  const [rowOf, columnOf] = [rowNames, columnNames].map(positions);
  const { layout, side } = grid(rowNames, columnNames);
  const visible = dots.filter((dot) => dot.share >= 0.02);
  const trace = {
    type: "scatter", mode: "markers", hoverinfo: "text",
    x: visible.map((dot) => columnOf.get(dot.column)), y: visible.map((dot) => rowOf.get(dot.row)),
    text: visible.map((dot) => hover(dot.row, dot.column, ...dot.texts)),
    marker: {
      size: visible.map((dot) => 0.92 * Math.min(side, 24) * Math.sqrt(dot.share)), opacity: 1,
      color: visible.map((dot) => dot.value), colorbar: colourBar(scaleTitle),
      line: { width: 0.4, color: "#8a93a0" }, ...scale,
    },
  };
  return { traces: [trace], layout };
}

/** Horizontal bars, the first on top. Each has a `name`, a `value` and some `texts`. */
function barPlot(bars, title) {
  const names = bars.map((bar) => bar.name);
  const trace = {
    type: "bar", orientation: "h", x: bars.map((bar) => bar.value), y: bars.map((_, i) => i), hoverinfo: "text",
    hovertext: bars.map((bar) => hover(bar.name, ...bar.texts)),
    marker: { color: bars.map((bar) => (bar.value < 0 ? kDiverging[0][1] : "#d9694a")) },
  };
  const left = namesWidth(names, 12, 70) + 20;
  const yaxis = nameAxis(names, 12, { range: [names.length - 0.5, -0.5] }, 70);
  const layout = {
    width: left + 520, height: 70 + 22 * bars.length, margin: { l: left, r: 20, t: 15, b: 55 },
    xaxis: valueAxis(title, { zeroline: true }), yaxis,
  };
  return { traces: [trace], layout };
}
