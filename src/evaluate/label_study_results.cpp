#include "priorgraph/evaluate/label_study_results.hpp"

#include <nlohmann/json.hpp>

#include "priorgraph/annotate/tables.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/evaluate/label_results.hpp"
#include "priorgraph/io/csv.hpp"

namespace priorgraph::evaluate {
namespace {

struct TrialResult {
  PooledFolds pooled;
  LabelMetrics metrics;
};

// Adds a row to `table` for each fold, and one for all of them together.
TrialResult score_trial(const LabelStudy& study, Index number, const Campaign& campaign,
                        io::CsvWriter& table) {
  const LabelTrial& trial = study.trials[number];
  const Folds& folds = study.folds[trial.repeat];
  const auto score = [&](const std::string& fold, const std::vector<ScoredCell>& cells) {
    LabelMetrics metrics =
        score_labels(parallel::Comm::self(), cells, study.reference.types.size());
    table.add(trial.setting).add(trial.repeat + 1).add(fold).add(metrics.scored_cells);
    table.add(metrics.accuracy).add(metrics.kappa).add(metrics.macro_f1).end_row();
    return metrics;
  };
  PooledFolds pooled(study.reference.cells.count(), study.query.unknown_threshold);
  std::vector<ScoredCell> cells;
  for (Index fold = 0; fold < study.fold_count(); ++fold) {
    const Split split = split_of(folds, fold);
    pooled.add(study.reference, split, campaign.result(number * study.fold_count() + fold));
    cells = scored_cells(pooled.truth, pooled.annotations);
    score(folds.levels[fold], compute::select_rows(cells, split.held_out));
  }
  return {std::move(pooled), score("all", cells)};
}

void write_predictions(const std::string& path, const LabelStudy& study,
                       const annotate::Annotations& annotations) {
  const annotate::Types types{study.reference.types.names};
  const Folds& folds = study.folds.front();
  std::vector<io::CellColumn> columns = annotate::prediction_columns(types, annotations);
  columns.push_back({"true_label", io::Categories{types.names, study.reference.labels}});
  columns.push_back({"fold", io::Categories{folds.levels, folds.codes}});
  annotate::write_columns(parallel::Comm::self(), path, study.names, columns);
}

}  // namespace

std::vector<std::string> label_study_files() {
  std::vector<std::string> names = kLabelMetricFiles;
  names.insert(names.end(), {"predictions.csv", "folds.csv"});
  return names;
}

void write_label_study(const io::OutputFolder& folder, const LabelStudy& study,
                       const Campaign& campaign, parallel::Log& log) {
  io::CsvWriter table;
  table.add_row({"setting", "repeat", "fold", "cells_scored", "accuracy", "kappa", "macro_f1"});
  nlohmann::ordered_json more;
  LabelMetrics first{};
  for (Index number = 0; number < std::ssize(study.trials); ++number) {
    const LabelTrial& trial = study.trials[number];
    const auto [pooled, metrics] = score_trial(study, number, campaign, table);
    log.note(trial.setting + (trial.setting.empty() ? "" : ": ") + summarise(metrics));
    more["trials"].push_back({{"setting", trial.setting},
                              {"repeat", trial.repeat + 1},
                              {"accuracy", metrics.accuracy},
                              {"kappa", metrics.kappa},
                              {"macro_f1", metrics.macro_f1}});
    if (number > 0) continue;
    first = metrics;
    write_predictions(folder.file("predictions.csv"), study, pooled.annotations);
  }
  write_label_metrics(folder, first, study.reference.types.names, more);
  io::write_file(folder.file("folds.csv"), table.text());
}

}  // namespace priorgraph::evaluate
