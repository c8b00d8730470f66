#include "priorgraph/evaluate/drug_results.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/evaluate/regression_metrics.hpp"

namespace priorgraph::evaluate {
namespace {

using Json = nlohmann::ordered_json;

struct Figure {
  const char* name;
  double RegressionMetrics::*value;
};

constexpr std::array<Figure, 8> kFigures{
    {{"line_spearman", &RegressionMetrics::line_spearman},
     {"line_pearson", &RegressionMetrics::line_pearson},
     {"drug_spearman", &RegressionMetrics::drug_spearman},
     {"drug_pearson", &RegressionMetrics::drug_pearson},
     {"rmse", &RegressionMetrics::rmse},
     {"line_spearman_centred", &RegressionMetrics::line_spearman_centred},
     {"call_accuracy", &RegressionMetrics::call_accuracy},
     {"call_f1", &RegressionMetrics::call_f1}}};
constexpr std::size_t kPrintedFigures = 5;

/// One model in one trial.
struct Scored {
  const DrugTrial* trial;
  std::string_view model;
  RegressionMetrics metrics;
  double coverage;

  io::CsvWriter& start_row(io::CsvWriter& csv) const {
    return csv.add(trial->setting).add(trial->repeat).add(model);
  }
};

std::string_view level_at(const features::Factor& factor, Index i) {
  return factor.codes.empty() || factor.codes[i] < 0 ? std::string_view()
                                                     : factor.levels[factor.codes[i]];
}

void score_trial(const drug::Panel& panel, const drug::Readout& readout, const DrugTrial& trial,
                 const HeldOut& predicted, std::vector<Scored>& scored) {
  const compute::Matrix& measured = panel.responses.values;
  std::vector<double> thresholds(measured.columns);
  for (Index drug = 0; drug < measured.columns; ++drug) thresholds[drug] = readout.threshold(drug);
  for (const char* model : kDrugModels) {
    if (!predicted.contains(model)) continue;
    scored.push_back(
        {&trial, model,
         score_responses(measured, predicted.at(model), predicted.at("drug_mean"), thresholds),
         model == kDrugModels[0] ? coverage(measured, predicted.at("low"), predicted.at("high"))
                                 : NAN});
  }
}

std::string response_rows(const drug::Panel& panel, const drug::Readout& readout,
                          const DrugTrial& trial, const HeldOut& predicted, bool with_titles) {
  io::CsvWriter csv;
  std::vector<const compute::Matrix*> others;
  if (with_titles) {
    readout.add_titles(csv.add("sample"));
    csv.add("measured").add("fold").add("setting").add("repeat");
  }
  for (const char* model : std::span(kDrugModels).subspan(1)) {
    if (!predicted.contains(model)) continue;
    others.push_back(&predicted.at(model));
    if (with_titles) csv.add(model);
  }
  if (with_titles) csv.end_row();
  const compute::Matrix& combined = predicted.at("combined");
  const compute::Matrix& low = predicted.at("low");
  const compute::Matrix& high = predicted.at("high");
  for (Index i = 0; i < combined.rows; ++i) {
    for (Index drug = 0; drug < combined.columns && trial.folds.codes[i] >= 0; ++drug) {
      readout.add_fields(csv.add(panel.samples[i]), drug,
                         {combined(i, drug), low(i, drug), high(i, drug)},
                         readout.killed(combined(i, drug)));
      csv.add(readout.as_given(panel.responses.values(i, drug)))
          .add(level_at(trial.folds, i))
          .add(trial.setting)
          .add(trial.repeat);
      for (const compute::Matrix* other : others) csv.add(readout.as_given((*other)(i, drug)));
      csv.end_row();
    }
  }
  return csv.text();
}

std::string scores_table(const std::vector<Scored>& scored) {
  io::CsvWriter csv;
  csv.add("setting").add("repeat").add("model");
  for (const Figure& figure : kFigures) csv.add(figure.name);
  csv.add("coverage").end_row();
  for (const Scored& one : scored) {
    one.start_row(csv);
    for (const Figure& figure : kFigures) csv.add(one.metrics.*figure.value);
    csv.add(one.coverage).end_row();
  }
  return csv.text();
}

/// A row for each model and each drug or sample, which `add_names` names in two columns.
std::string agreement_table(const std::vector<Scored>& scored,
                            std::vector<Agreement> RegressionMetrics::*list, const char* item,
                            const char* detail,
                            const std::function<void(io::CsvWriter&, Index)>& add_names) {
  io::CsvWriter csv;
  csv.add_row({"setting", "repeat", "model", item, detail, "pairs", "spearman", "pearson", "rmse"});
  for (const Scored& one : scored) {
    for (Index i = 0; const Agreement& agreement : one.metrics.*list) {
      add_names(one.start_row(csv), i++);
      csv.add(agreement.pairs)
          .add(agreement.spearman)
          .add(agreement.pearson)
          .add(agreement.rmse)
          .end_row();
    }
  }
  return csv.text();
}

std::string unmatched_table(const drug::Panel& panel) {
  io::CsvWriter csv;
  csv.add_row({"sample", "lacks"});
  for (const std::string& name : panel.without_response) csv.add_row({name, "response"});
  for (const std::string& name : panel.responses.unmatched) csv.add_row({name, "expression"});
  return csv.text();
}

/// For each setting and model, the means over the repeats.
Json means_by_setting(const std::vector<Scored>& scored, Index repeats) {
  Json settings;
  for (const Scored& one : scored) {
    Json& means = settings[one.trial->setting][std::string(one.model)];
    const auto add = [&](const char* name, double value) {
      means[name] = (means.contains(name) ? means[name].get<double>() : 0) + value / repeats;
    };
    for (const Figure& figure : kFigures) add(figure.name, one.metrics.*figure.value);
    if (one.model == kDrugModels[0]) add("coverage", one.coverage);
  }
  return settings;
}

std::string summary_of(const Json& settings) {
  std::string text;
  for (const auto& setting : settings.items()) {
    if (!setting.key().empty()) text += setting.key() + '\n';
    text += fmt::format("{:12}", "model");
    for (const Figure& figure : std::span(kFigures).first(kPrintedFigures))
      text += fmt::format("{:>15}", figure.name);
    for (const auto& model : setting.value().items()) {
      text += fmt::format("\n{:12}", model.key());
      for (const Figure& figure : std::span(kFigures).first(kPrintedFigures)) {
        const double value = model.value()[figure.name];
        text += fmt::format("{:>15}", std::isnan(value) ? "-" : fmt::format("{:.4f}", value));
      }
    }
    text +=
        fmt::format("\n{:.0f} % intervals hold {:.1f} % of the measurements\n",
                    100 * drug::kCoverage, 100 * setting.value().front()["coverage"].get<double>());
  }
  return text;
}

}  // namespace

std::string write_drug_results(const io::OutputFolder& folder, const drug::Panel& panel,
                               const features::Factor& tissues, const drug::Readout& readout,
                               const std::vector<DrugTrial>& trials,
                               const std::function<HeldOut(Index)>& held_out) {
  std::vector<Scored> scored;
  io::write_pieces(folder.file("responses.csv"), std::ssize(trials), [&](Index trial) {
    const HeldOut predicted = held_out(trial);
    score_trial(panel, readout, trials[trial], predicted, scored);
    return response_rows(panel, readout, trials[trial], predicted, trial == 0);
  });
  io::write_file(folder.file("scores.csv"), scores_table(scored));
  io::write_file(folder.file("drug_scores.csv"),
                 agreement_table(scored, &RegressionMetrics::drugs, "drug", "drug_name",
                                 [&](io::CsvWriter& csv, Index i) {
                                   csv.add(readout.drugs()[i].id).add(readout.drugs()[i].name);
                                 }));
  io::write_file(folder.file("sample_scores.csv"),
                 agreement_table(scored, &RegressionMetrics::samples, "sample", "tissue",
                                 [&](io::CsvWriter& csv, Index i) {
                                   csv.add(panel.samples[i]).add(level_at(tissues, i));
                                 }));
  io::write_file(folder.file("unmatched.csv"), unmatched_table(panel));

  const Index repeats = trials.back().repeat + 1;
  const Json settings = means_by_setting(scored, repeats);
  // The first setting, not the best: a figure that was used to choose is too high.
  Json metrics = settings.front().front();
  metrics.update({{"samples", panel.samples.size()},
                  {"drugs", readout.drugs().size()},
                  {"folds", trials[0].folds.levels.size()},
                  {"repeats", repeats},
                  {"rmse_unit", unit_name(working_unit(panel.responses.unit))},
                  {"models", settings.front()}});
  if (!trials[0].setting.empty()) metrics["settings"] = settings;
  io::write_file(folder.file("metrics.json"), metrics.dump(2) + '\n');
  return summary_of(settings);
}

}  // namespace priorgraph::evaluate
