// The reports of drug predict and drug crossval.
"use strict";

const kWeakCorrelation = 0.2;

function weakDrugsFinding(drugs, field, where) {
  const weak = falling(drugs.filter((drug) => !(number(drug[field]) >= kWeakCorrelation)), (drug) => -drug[field]);
  return listed(`For ${weak.length} of ${counted(drugs.length, "drug")}, predictions hardly rank the samples ` +
    `(a correlation under ${kWeakCorrelation} ${where})`, weak.map(drugTitle));
}

function predictionSections() {
  const summaries = new Map(rows("report_drugs.csv").map((row) => [row.drug, row]));
  const drugs = rows("drugs.csv").map((drug) => ({ ...drug, ...summaries.get(drug.drug) }));
  const [{ samples }] = rows("report_facts.csv");
  const scale = responseScale();
  const known = (field) => numbers(drugs, field).some(Number.isFinite);
  const share = (title, field) => (known(field) ? [numberColumn(title, field, percent)] : []);
  const beyond = mean(numbers(drugs, "share_beyond_doses"));
  const width = mean(rows("report_responses.csv").map((row) => scale.of(row.high) - scale.of(row.low)));
  return [
    foundSection([
      [count(samples), "samples or cells"], [count(drugs.length), "drugs"],
      ...(known("share_sensitive") ? [[percent(mean(numbers(drugs, "share_sensitive"))), "of pairs called sensitive"]] : []),
      [fixed(mean(numbers(drugs, "inner_correlation"))), "mean correlation on held-out training samples"],
    ], dataTable(falling(drugs, (drug) => -drug.predicted), [
      ["drug", drugTitle], numberColumn(`mean ${scale.title}`, "predicted", (value) => fixed(scale.of(value))),
      ...share("killed", "killed"), ...share("sensitive", "share_sensitive"),
      ...share("beyond tested doses", "share_beyond_doses"),
      numberColumn("held-out correlation", "inner_correlation"), numberColumn("training samples", "training_samples", count),
    ]), sources(["responses.csv", "report_drugs.csv", "drugs.csv"])),
    distrustSection([
      `A 90 % interval is ${fixed(width, 1)} wide on average (${scale.title}), and holds only for samples like ` +
        "the training ones. Use predictions to choose what to test, not to choose a treatment.",
      weakDrugsFinding(drugs, "inner_correlation", "on held-out training samples"),
      beyond >= 0.05 && `${percent(beyond)} of the predicted IC50s lie outside the doses that were tested, so are extrapolations.`,
      listed("These drugs had under 50 training samples", drugs.filter((drug) => drug.training_samples < 50).map(drugTitle)),
    ]),
    groupResponseSection(), sampleResponseSection(), drugPathwaySection(),
  ];
}

function drugCrossvalSections() {
  const { metrics } = results;
  const scores = rows("scores.csv");
  const ofFirstTrial = (row) => row.setting === scores[0].setting && row.repeat === scores[0].repeat;
  const several = !scores.every(ofFirstTrial);
  const drugs = rows("drug_scores.csv").filter((row) => ofFirstTrial(row) && row.model === "combined");
  const models = scores.filter(ofFirstTrial).map(({ model }) => ({ model, ...metrics.models[model] }));
  const rivals = models.filter(({ model, drug_spearman: figure }) =>
    modelName(model).startsWith("baseline") && number(figure) >= number(metrics.drug_spearman));
  const figure = (title, field) => numberColumn(title, field, (value) => fixed(value, 3));
  const figures = [
    ["model", (row) => modelName(row.model)], figure("per-drug Spearman", "drug_spearman"),
    figure("per-line Spearman", "line_spearman"), figure(`RMSE (${metrics.rmse_unit})`, "rmse"),
  ];
  return [
    foundSection([
      [count(metrics.samples), "samples"], [count(metrics.drugs), "drugs"], [count(metrics.folds), "folds"],
      [fixed(metrics.drug_spearman, 3), "per-drug Spearman"], [fixed(metrics.line_spearman, 3), "per-line Spearman"],
      [percent(metrics.coverage), "of measurements in their 90 % interval"],
    ], dataTable(models, figures), sources(["metrics.json", "responses.csv"])),
    distrustSection([
      metrics.line_spearman !== null && "Per-line correlation mostly shows that drugs differ in strength: each drug's " +
        `mean alone scores ${fixed(metrics.models.drug_mean.line_spearman, 3)}. Judge by the per-drug figure.`,
      listed("Per drug, the model does no better than", rivals.map(({ model }) => modelName(model))),
      weakDrugsFinding(drugs, "spearman", "or under ten measurements"),
      metrics.coverage < 0.85 && `The 90 % intervals are too narrow: they hold ${percent(metrics.coverage)} of the measurements.`,
      several && "The scores above are those of the first setting, and the figures show its first repeat.",
    ], "The model beats every baseline, and its intervals hold."),
    scatterSection(),
    spreadSection("drug", "Correlation per drug", "For each drug, how well the samples are ranked."),
    spreadSection("sample", "Correlation per line", "For each sample, how well the drugs are ranked."),
    sampleResponseSection(),
    drugs.length > 0 && section("drugs", "Drugs", dataTable(falling(drugs, (drug) => number(drug.spearman) || -1), [
      ["drug", drugTitle], numberColumn("measurements", "pairs", count), figure("Spearman", "spearman"), figure("RMSE", "rmse"),
    ]), sources(["drug_scores.csv"])),
    several && tableSection("settings", "Settings and repeats", "A score that was used to choose a setting is too high.",
      "scores.csv", [textColumn("setting", "setting"), textColumn("repeat", "repeat"), ...figures]),
  ];
}
