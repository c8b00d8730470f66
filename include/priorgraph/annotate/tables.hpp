#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/io/h5ad_writer.hpp"

/// Annotations as users see them. Every function is collective.
namespace priorgraph::annotate {

constexpr const char* kUnknown = "Unknown";

/// The columns of predictions.csv after `cell`: label, best_label, confidence and novelty, then the
/// coarse level if the model has one. If a type is itself named Unknown, `rejected` tells the two
/// meanings apart.
std::vector<io::CellColumn> prediction_columns(const Types& types, const Annotations& annotations);

/// Adds `cluster` and `cluster_label`, the label that most of the cluster's cells have. Returns the
/// text of a table with a row for each cluster.
std::string vote_by_cluster(const parallel::Comm& comm, const features::Factor& clusters,
                            std::vector<io::CellColumn>& columns);

/// One row for each cell, in input order.
void write_columns(const parallel::Comm& comm, const std::string& path,
                   std::span<const std::string> cells, std::span<const io::CellColumn> columns);
void write_matrix(const parallel::Comm& comm, const std::string& path,
                  std::span<const std::string> cells, std::span<const std::string> titles,
                  const compute::Matrix& matrix);

}  // namespace priorgraph::annotate
