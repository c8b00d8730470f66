#include "priorgraph/report/drug_tables.hpp"

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/evaluate/regression_metrics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::report {
namespace {

using compute::Matrix;

// A heat map's samples, and its entries.
constexpr Index kShownSamples = 48;
constexpr Index kShownResponses = 12'000;

// All of [0, count), or `most` of them at even steps.
std::vector<Index> evenly_spaced(Index count, Index most) {
  std::vector<Index> chosen(std::min(count, most));
  for (Index i = 0; i < std::ssize(chosen); ++i) chosen[i] = i * count / std::ssize(chosen);
  return chosen;
}

std::vector<Index> shown_samples(Index samples, Index drugs) {
  return evenly_spaced(samples, std::clamp<Index>(kShownResponses / drugs, 1, kShownSamples));
}

std::string facts_table(Index samples, const drug::Unit unit) {
  io::CsvWriter csv;
  csv.add_row({"samples", "unit"});
  csv.add(samples).add(unit_name(unit)).end_row();
  return csv.text();
}

std::string drug_summary(const drug::ResponseScale& scale, const drug::Readout& readout,
                         const drug::Predictions& predictions) {
  const std::vector<Index> samples = evenly_spaced(predictions.scores.rows, 2000);
  io::CsvWriter csv;
  csv.add_row({"drug", "samples", "predicted", "killed", "share_sensitive", "share_beyond_doses"});
  for (Index j = 0; j < predictions.scores.columns; ++j) {
    const Index drug = predictions.drugs[j];
    const double threshold = readout.threshold(drug);
    double count = 0, sum = 0, killed = 0, sensitive = 0, beyond = 0;
    for (const Index sample : samples) {
      const float predicted = scale.estimate(drug, predictions.scores(sample, j)).predicted;
      if (std::isnan(predicted)) continue;
      ++count;
      sum += predicted;
      killed += readout.killed(predicted);
      sensitive += predicted < threshold ? 1 : 0;
      const std::string_view side = readout.beyond_doses(drug, predicted);
      beyond += side.empty() ? NAN : side == "no" ? 0 : 1;
    }
    csv.add(readout.drugs()[drug].id).add(count).add(readout.as_given(sum / count), 4);
    csv.add(killed / count, 3).add(std::isnan(threshold) ? NAN : sensitive / count, 3);
    csv.add(beyond / count, 3).end_row();
  }
  return csv.text();
}

// Some measured pairs, drawn at random.
std::string scatter_table(const drug::Panel& panel, const drug::Readout& readout,
                          const evaluate::HeldOut& predicted) {
  const Matrix& measured = panel.responses.values;
  const Matrix& combined = predicted.at("combined");
  const Matrix& means = predicted.at("drug_mean");
  const auto counts = [&](Index at) {
    return !std::isnan(measured.values[at] + combined.values[at]);
  };
  Index pairs = 0;
  for (Index at = 0; at < std::ssize(measured.values); ++at) pairs += counts(at) ? 1 : 0;
  io::CsvWriter csv;
  csv.add_row({"sample", "drug", "drug_name", "measured", "predicted", "drug_mean"});
  for (Index at = 0; at < std::ssize(measured.values); ++at) {
    if (!counts(at) || compute::uniform(compute::mix(at)) * static_cast<float>(pairs) >= 4000)
      continue;
    const drug::Drug& drug = readout.drugs()[at % measured.columns];
    csv.add(panel.samples[at / measured.columns]).add(drug.id).add(drug.name);
    for (const Matrix* values : {&measured, &combined, &means})
      csv.add(readout.as_given(values->values[at]), 4);
    csv.end_row();
  }
  return csv.text();
}

void add_spread(io::CsvWriter& csv, const char* model, const char* per,
                const std::vector<evaluate::Agreement>& agreements) {
  std::vector<double> values;
  for (const evaluate::Agreement& one : agreements) {
    if (!std::isnan(one.spearman)) values.push_back(one.spearman);
  }
  if (values.empty()) return;
  std::ranges::sort(values);
  csv.add(model).add(per).add(values.size());
  for (const double share : {0.05, 0.25, 0.5, 0.75, 0.95})
    csv.add(values[std::lround(share * static_cast<double>(values.size() - 1))], 4);
  csv.end_row();
}

std::string spread_table(const Matrix& measured, const evaluate::HeldOut& predicted) {
  std::string text = "model,per,count,p5,p25,median,p75,p95\n";
  const std::vector<double> no_thresholds(measured.columns, NAN);
  for (const char* model : evaluate::kDrugModels) {
    if (!predicted.contains(model)) continue;
    const evaluate::RegressionMetrics metrics = evaluate::score_responses(
        measured, predicted.at(model), predicted.at("drug_mean"), no_thresholds);
    io::CsvWriter csv;
    add_spread(csv, model, "sample", metrics.samples);
    add_spread(csv, model, "drug", metrics.drugs);
    text += csv.text();
  }
  return text;
}

}  // namespace

void write_prediction_tables(const io::OutputFolder& folder, const drug::TrainedModel& trained,
                             const drug::Readout& readout, const drug::Predictions& predictions) {
  const drug::ResponseScale& scale = trained.model.scale;
  const Matrix& scores = predictions.scores;
  io::CsvWriter csv;
  readout.add_titles(csv.add("sample"));
  csv.end_row();
  for (const Index sample : shown_samples(scores.rows, scores.columns)) {
    for (Index j = 0; j < scores.columns; ++j) {
      const drug::Estimate estimate = scale.estimate(predictions.drugs[j], scores(sample, j));
      readout.add_fields(csv.add(predictions.samples[sample]), predictions.drugs[j], estimate,
                         readout.killed(estimate.predicted));
      csv.end_row();
    }
  }
  io::write_file(folder.file(kResponsesFile), csv.text());
  io::write_file(folder.file(kDrugsFile), drug_summary(scale, readout, predictions));
  io::write_file(folder.file(kFactsFile), facts_table(scores.rows, trained.unit));
}

void write_held_out_tables(const io::OutputFolder& folder, const drug::Panel& panel,
                           const drug::Readout& readout, const evaluate::HeldOut& predicted) {
  const Matrix& measured = panel.responses.values;
  const Matrix& combined = predicted.at("combined");
  const Matrix& low = predicted.at("low");
  const Matrix& high = predicted.at("high");
  io::CsvWriter csv;
  readout.add_titles(csv.add("sample"));
  csv.add("measured").end_row();
  for (const Index i : shown_samples(measured.rows, measured.columns)) {
    for (Index drug = 0; drug < measured.columns; ++drug) {
      readout.add_fields(csv.add(panel.samples[i]), drug,
                         {combined(i, drug), low(i, drug), high(i, drug)},
                         readout.killed(combined(i, drug)));
      csv.add(readout.as_given(measured(i, drug))).end_row();
    }
  }
  io::write_file(folder.file(kResponsesFile), csv.text());
  io::write_file(folder.file(kScatterFile), scatter_table(panel, readout, predicted));
  io::write_file(folder.file(kSpreadFile), spread_table(measured, predicted));
  io::write_file(folder.file(kFactsFile), facts_table(measured.rows, panel.responses.unit));
}

}  // namespace priorgraph::report
