#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/evaluate/label_metrics.hpp"
#include "priorgraph/io/output.hpp"

namespace priorgraph::evaluate {

/// Each cell's true label as a number of `types`, or one of ScoredCell's marks. A label that is no
/// type's name stands for the one type, if any, that it matches in another letter case.
std::vector<std::int32_t> true_types(const features::Factor& truth,
                                     std::span<const std::string> types);

std::vector<ScoredCell> scored_cells(std::span<const std::int32_t> truth,
                                     const annotate::Annotations& annotations);

/// The content of metrics.json, with the scores at its top level.
nlohmann::ordered_json to_json(const LabelMetrics& metrics, std::span<const std::string> types);

inline const std::vector<std::string> kLabelMetricFiles{"metrics.json", "per_type.csv",
                                                        "confusion.csv"};

/// Writes kLabelMetricFiles; `more` joins metrics.json. Rank-local.
void write_label_metrics(const io::OutputFolder& folder, const LabelMetrics& metrics,
                         std::span<const std::string> types, const nlohmann::ordered_json& more);

/// One line, for the log.
std::string summarise(const LabelMetrics& metrics);

}  // namespace priorgraph::evaluate
