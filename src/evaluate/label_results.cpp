#include "priorgraph/evaluate/label_results.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "priorgraph/io/csv.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::evaluate {

std::vector<std::int32_t> true_types(const features::Factor& truth,
                                     std::span<const std::string> types) {
  std::vector<std::int32_t> type_of_level;
  for (const std::string& level : truth.levels) {
    auto type = std::ranges::find(types, level);
    if (type == types.end() &&
        std::ranges::count(types, io::upper_case(level), io::upper_case) == 1) {
      type = std::ranges::find(types, io::upper_case(level), io::upper_case);
    }
    type_of_level.push_back(type == types.end() ? ScoredCell::kNewType
                                                : static_cast<std::int32_t>(type - types.begin()));
  }
  std::vector<std::int32_t> codes = truth.codes;
  for (std::int32_t& code : codes) code = code < 0 ? ScoredCell::kUnlabelled : type_of_level[code];
  return codes;
}

std::vector<ScoredCell> scored_cells(std::span<const std::int32_t> truth,
                                     const annotate::Annotations& annotations) {
  std::vector<ScoredCell> cells(truth.size());
  for (Index i = 0; i < std::ssize(truth); ++i) {
    cells[i] = {truth[i], annotations.best[i], annotations.confidence[i],
                annotations.is_unknown(i)};
  }
  return cells;
}

nlohmann::ordered_json to_json(const LabelMetrics& metrics, std::span<const std::string> types) {
  nlohmann::ordered_json json{{"accuracy", metrics.accuracy},
                              {"kappa", metrics.kappa},
                              {"macro_f1", metrics.macro_f1},
                              {"weighted_f1", metrics.weighted_f1},
                              {"mean_type_accuracy", metrics.mean_type_accuracy},
                              {"calibration_error", metrics.calibration_error},
                              {"cells_scored", metrics.scored_cells},
                              {"cells_left_out", metrics.new_type_cells + metrics.unlabelled_cells},
                              {"cells_of_new_types", metrics.new_type_cells},
                              {"cells_unlabelled", metrics.unlabelled_cells},
                              {"unknown_among_scored", metrics.unknown_among_scored},
                              {"unknown_among_new", metrics.unknown_among_new}};
  for (Index type = 0; type < std::ssize(types); ++type) {
    const TypeMetrics& own = metrics.types[type];
    json["per_type"].push_back({{"type", types[type]},
                                {"cells", own.cells},
                                {"precision", own.precision},
                                {"recall", own.recall},
                                {"f1", own.f1}});
    const auto row = metrics.confusion.row(type);
    json["confusion"].push_back(std::vector(row.begin(), row.end()));
  }
  return json;
}

void write_label_metrics(const io::OutputFolder& folder, const LabelMetrics& metrics,
                         std::span<const std::string> types, const nlohmann::ordered_json& more) {
  nlohmann::ordered_json json = to_json(metrics, types);
  if (more.is_object()) json.update(more);
  io::write_file(folder.file("metrics.json"),
                 json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');

  io::CsvWriter per_type;
  io::CsvWriter confusion;
  per_type.add_row({"type", "cells", "precision", "recall", "f1"});
  confusion.add("true_type");
  for (const std::string& type : types) confusion.add(type);
  confusion.end_row();
  for (Index type = 0; type < std::ssize(types); ++type) {
    const TypeMetrics& own = metrics.types[type];
    per_type.add(types[type])
        .add(own.cells)
        .add(own.precision)
        .add(own.recall)
        .add(own.f1)
        .end_row();
    confusion.add(types[type]);
    for (const Index cells : metrics.confusion.row(type)) confusion.add(cells);
    confusion.end_row();
  }
  io::write_file(folder.file("per_type.csv"), per_type.text());
  io::write_file(folder.file("confusion.csv"), confusion.text());
}

std::string summarise(const LabelMetrics& metrics) {
  return fmt::format(
      "accuracy {:.3f}, kappa {:.3f} and macro-F1 {:.3f} over {} cells; left out: {} of types that "
      "the reference lacks, {} unlabelled",
      metrics.accuracy, metrics.kappa, metrics.macro_f1, metrics.scored_cells,
      metrics.new_type_cells, metrics.unlabelled_cells);
}

}  // namespace priorgraph::evaluate
