// The parts of the page. Text enters it as text nodes only.
"use strict";

const kMostRows = 500;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const note = (...children) => element("p", { className: "note" }, ...children);
const bullets = (texts) => element("ul", {}, ...texts.map((text) => element("li", {}, text)));

function section(id, title, ...children) {
  return element("section", { id }, element("h2", {}, title), ...children);
}

function sources(files) {
  return note("Numbers: ", ...files.flatMap((file) => [element("a", { href: file }, file), " "]));
}

/** Each column is a title, a function from a row to its text, and whether that is a number. */
function dataTable(table, columns) {
  const line = (tag, text) =>
    element("tr", {}, ...columns.map((column) =>
      element(tag, { className: column[2] ? "number" : "" }, text(column))));
  return element("div", { className: "scroll" }, element("table", {},
    line("th", (column) => column[0]),
    ...table.slice(0, kMostRows).map((row) => line("td", (column) => column[1](row)))),
  table.length > kMostRows && note(`The other ${count(table.length - kMostRows)} rows are on disk.`));
}

const textColumn = (title, field) => [title, (row) => row[field], false];
const numberColumn = (title, field, format = fixed) => [title, (row) => format(row[field]), true];

/** `headlines` are pairs of a figure and what it is. */
function foundSection(headlines, ...children) {
  const tiles = headlines.map(([value, title]) =>
    element("div", {}, element("b", {}, value), element("span", {}, title)));
  return section("found", "What was found", element("div", { className: "numbers" }, ...tiles), ...children);
}

function distrustSection(findings, allClear) {
  const texts = [
    ...findings.filter(Boolean),
    ...results.run.warnings.map((warning) => `Warning: ${warning}.`),
    listed("Too large to draw here, but complete on disk", results.too_large),
  ].filter(Boolean);
  return section("distrust", "What to distrust", texts.length ? bullets(texts) : element("p", {}, allClear));
}

function tableSection(id, title, caption, file, columns) {
  return hasRows(file) && section(id, title, note(caption), dataTable(rows(file), columns), sources([file]));
}

// Drawing waits until a figure is near the screen, so that the page opens at once.
const waitingFigures = new Map();
const figureWatcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) waitingFigures.get(target)?.();
}, { rootMargin: "200px" });
addEventListener("beforeprint", () => waitingFigures.forEach((draw) => draw()));

function saveButton(format, plot, filename) {
  const onclick = () => Plotly.downloadImage(plot, {
    format, filename, width: plot.layout.width, height: plot.layout.height, scale: format === "png" ? 2 : 1,
  });
  return element("button", { onclick }, `Save ${format.toUpperCase()}`);
}

/**
 * A figure, if its first table has rows. `menus` maps a title to its choices, and `draw` takes the
 * place of each menu's choice and returns Plotly's traces and layout.
 */
function figureSection({ id, title, caption, files, menus = {}, draw }) {
  if (!hasRows(files[0])) return null;
  const plot = element("div", { className: "plot" });
  const frame = element("div", { className: "frame" }, plot);
  const redraw = async () => {
    waitingFigures.delete(frame);
    plot.dataset.drawn = false;
    const { traces, layout } = draw(...selects.map((select) => select.selectedIndex));
    await Plotly.newPlot(plot, traces, { ...baseLayout(frame.clientWidth), ...layout }, { displayModeBar: false, typesetMath: false });
    plot.dataset.drawn = true;
  };
  const selects = Object.values(menus).map((choices) =>
    element("select", { onchange: redraw }, ...choices.map((choice) => element("option", {}, choice))));
  const labels = Object.keys(menus).map((name, i) =>
    selects[i].length > 1 && element("label", {}, `${name} `, selects[i]));
  waitingFigures.set(frame, redraw);
  figureWatcher.observe(frame);
  const controls = element("div", { className: "controls" },
    ...labels, saveButton("svg", plot, id), saveButton("png", plot, id));
  return section(id, title, note(caption), controls, frame, sources(files.filter(hasRows)));
}

function runSection() {
  const { version, inputs, detected } = results.run;
  return section("run", "About this run",
    bullets([...inputs.map((input) => `input: ${input.path}`), ...detected]),
    note(`priorgraph ${version}, after the methods scPriorGraph and gCAnno. `,
      `Drawn with plotly.js ${Plotly.version} (MIT licence).`),
    sources(["run.json"]));
}

function showReport() {
  readResults();
  const [title, sections] = {
    "annotate": ["Cell types", annotationSections],
    "crossval": ["Cross-validation of cell types", crossvalSections],
    "markers": ["Marker genes", markerSections],
    "drug predict": ["Predicted drug response", predictionSections],
    "drug crossval": ["Cross-validation of drug response", drugCrossvalSections],
  }[results.run.command];
  const [found, distrust, ...rest] = [...sections(), runSection()].filter(Boolean);
  const links = rest.map((part) => element("a", { href: `#${part.id}` }, part.firstChild.textContent));
  document.title = `${title} · priorgraph`;
  document.querySelector("main").append(
    element("h1", {}, title), found, distrust, element("nav", {}, ...links), ...rest);
}
