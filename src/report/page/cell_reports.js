// The reports of annotate, crossval and markers.
"use strict";

// scPriorGraph's authors advise 50 reference cells a type, 20 for rare ones, and 2,000 genes.
const kFewCells = 20;
const kFewGenes = 2000;

const totalOf = (types, field) => sum(numbers(types, field));
const cellCount = (types) => totalOf(types, "cells") + totalOf(types, "unknown");

function fewCellsFinding(types) {
  const few = falling(types.filter((type) => type.reference_cells < kFewCells), (type) => -type.reference_cells);
  return listed(`Types with under ${kFewCells} reference cells may be learned poorly`,
    few.map((type) => `${type.type} (${type.reference_cells})`));
}

function geneFinding() {
  const [{ shared_genes: shared, reference_genes: all }] = rows("report_facts.csv");
  return (shared < kFewGenes || shared / all < 0.5) &&
    `The query has only ${count(shared)} of the reference's ${count(all)} genes (${percent(shared / all)}). ` +
    "Types that differ in the missing genes cannot be told apart.";
}

function unknownFinding(types) {
  const share = totalOf(types, "unknown") / cellCount(types);
  const nearest = falling(types.filter((type) => type.unknown > 0), (type) => number(type.unknown));
  return share >= 0.05 && listed(
    `${percent(share)} of the cells are Unknown. They may be types that the reference lacks, doublets or damaged ` +
    "cells. Their best labels are", nearest.map((type) => `${type.type} (${count(type.unknown)})`));
}

function rejectionFinding(types) {
  return listed("Most cells that are nearest to these types were left Unknown",
    types.filter((type) => number(type.unknown) > number(type.cells))
      .map((type) => `${type.type} (${count(type.unknown)} of ${count(cellCount([type]))})`));
}

function confidenceFinding(types) {
  const share = (type) => type.low_confidence / type.cells;
  return listed("A quarter or more of the cells have a confidence under 0.7 in",
    falling(types.filter((type) => share(type) >= 0.25), share)
      .map((type) => `${type.type} (${count(type.low_confidence)} of ${count(type.cells)})`));
}

function confusionFinding() {
  const [header, ...body] = lines("confusion.csv");
  const mistakes = body.flatMap(([given, ...fields], i) => {
    const total = sum(fields.map(number));
    return fields.flatMap((cells, j) =>
      (j !== i && cells / total >= 0.1 ? [{ given, called: header[j + 1], cells, total }] : []));
  });
  return listed("These types are confused in a tenth of their cells or more",
    falling(mistakes, (one) => one.cells / one.total)
      .map((one) => `${one.given} as ${one.called} (${count(one.cells)} of ${count(one.total)})`));
}

function likenessFinding(types) {
  const [header = [], ...body] = lines("report_similarity.csv");
  const isType = (name) => types.some((type) => type.type === name);
  const alike = body.filter(([channel]) => channel === "expression").flatMap(([, type, ...values], i) =>
    values.slice(0, i).flatMap((value, j) => (value >= 0.9 ? [{ pair: [header[j + 2], type], value }] : [])));
  return listed("These types express nearly the same markers, so may be confused",
    falling(alike.filter(({ pair }) => pair.every(isType)), (one) => number(one.value))
      .map(({ pair }) => pair.join(" and ")));
}

function newTypesFinding(where) {
  const { cells_of_new_types: cells, unknown_among_new: caught } = results.metrics ?? {};
  return cells > 0 && `Given labels that ${where} lacks cover ${counted(cells, "cell")}, which the scores leave out; ` +
    `${percent(caught)} of these were called Unknown.`;
}

function scoreHeadlines() {
  const { accuracy, macro_f1: f1, kappa, cells_scored: scored } = results.metrics ?? {};
  if (!(scored > 0)) return [];
  return [[fixed(accuracy, 3), `accuracy over ${counted(scored, "cell")}`], [fixed(f1, 3), "macro-F1"], [fixed(kappa, 3), "kappa"]];
}

function typesTable(types) {
  const scores = new Map(rows("per_type.csv").filter((row) => row.cells > 0).map((row) => [row.type, row]));
  const score = (field) => [field, (type) => fixed(scores.get(type.type)?.[field]), true];
  const total = cellCount(types);
  return dataTable(falling(types, (type) => number(type.cells)), [
    textColumn("type", "type"), numberColumn("cells", "cells", count),
    numberColumn("share", "cells", (cells) => percent(cells / total)),
    numberColumn("left Unknown", "unknown", count), numberColumn("confidence", "mean_confidence"),
    ...(scores.size ? ["precision", "recall"].map(score) : []),
    numberColumn("in reference", "reference_cells", count), textColumn("first markers", "markers"),
  ]);
}

function labelsFound(types, ...headlines) {
  return foundSection([
    [count(cellCount(types)), "cells"],
    [`${types.filter((type) => type.cells > 0).length} of ${types.length}`, "types found"],
    [percent(totalOf(types, "unknown") / cellCount(types)), "Unknown"], ...headlines, ...scoreHeadlines(),
  ], typesTable(types), sources(["predictions.csv", "report_types.csv", ...(results.metrics ? ["metrics.json"] : [])]));
}

function annotationSections() {
  const types = rows("report_types.csv");
  const [genes] = rows("report_facts.csv");
  return [
    labelsFound(types, [count(genes.shared_genes), `of ${count(genes.reference_genes)} reference genes shared`]),
    distrustSection([
      geneFinding(), unknownFinding(types), rejectionFinding(types), newTypesFinding("the reference"),
      results.metrics ? confusionFinding() : likenessFinding(types), confidenceFinding(types), fewCellsFinding(types),
    ], "The checks of gene overlap, Unknown cells, confusion, confidence and reference size found nothing. " +
      "A type that the reference lacks can still pass for a close relative, so look at the markers."),
    mapSection(cellCount(types), "in the reference's components"), confusionSection(), flowSection(),
    tableSection("clusters", "Clusters", "The label that most of each cluster's cells have.", "clusters.csv", [
      textColumn("cluster", "cluster"), textColumn("label", "label"), numberColumn("cells", "cells", count),
      numberColumn("share", "share", percent)]),
    markerSection("the map's cells, by predicted label"), pathwaySection(), pairSection(), similaritySection(),
    trainingSection("The terms of the network's loss on the reference."),
  ];
}

function crossvalSections() {
  const types = rows("report_types.csv");
  const several = results.metrics.trials.length > 1;
  return [
    labelsFound(types),
    distrustSection([
      confusionFinding(), newTypesFinding("their fold's training set"), unknownFinding(types),
      rejectionFinding(types), fewCellsFinding(types),
      several && "All but the table of folds describes the first setting and repeat.",
      "Held-out cells are usually more like the training cells than new data will be, so expect lower scores there.",
    ]),
    mapSection(cellCount(types), "in components of the genes that differ between the given types"),
    confusionSection(), flowSection(),
    tableSection("folds", "Folds", "Scores on each fold's held-out cells, and on all together.", "folds.csv", [
      ...(several ? [textColumn("setting", "setting"), textColumn("repeat", "repeat")] : []),
      textColumn("fold", "fold"), numberColumn("cells", "cells_scored", count),
      ...["accuracy", "kappa", "macro_f1"].map((field) => numberColumn(field.replace("_f", "-F"), field, (value) => fixed(value, 3)))]),
    markerSection("the map's cells, by given label"), pathwaySection(), pairSection(), similaritySection(),
    trainingSection("The terms of the network's loss in the first fold."),
  ];
}

function markerSections() {
  const types = rows("report_types.csv");
  return [
    foundSection([
      [count(totalOf(types, "reference_cells")), "cells"], [count(types.length), "types"],
      [count(totalOf(types, "marker_count")), "markers"],
    ], dataTable(types, [
      textColumn("type", "type"), numberColumn("cells", "reference_cells", count),
      numberColumn("markers", "marker_count", count), textColumn("first markers", "markers"),
    ]), sources(["markers.csv", "report_types.csv"])),
    distrustSection([
      listed("Under 5 genes set these types apart",
        types.filter((type) => type.marker_count < 5).map((type) => `${type.type} (${type.marker_count})`)),
      likenessFinding(types), fewCellsFinding(types),
    ], "Every type has enough cells and markers, and no two are nearly alike."),
    markerSection("all cells"), similaritySection(),
  ];
}
