#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::evaluate {

/// One cell's truth and call, as numbers of reference types.
struct ScoredCell {
  static constexpr std::int32_t kUnlabelled = -1;
  /// A true type that the reference does not hold.
  static constexpr std::int32_t kNewType = -2;

  std::int32_t truth;
  std::int32_t best;
  float confidence;
  bool unknown;
};

struct TypeMetrics {
  Index cells = 0;
  double precision = 0;
  double recall = 0;
  double f1 = 0;
};

/// Scores of the best labels, over the cells whose type the reference holds. Means over types
/// cover those that have such cells. With no such cells, the scores are NaN.
struct LabelMetrics {
  double accuracy;
  double kappa;
  double macro_f1;
  double weighted_f1;
  double mean_type_accuracy;
  /// Expected calibration error of the confidence, in ten equal bins.
  double calibration_error;
  /// The share called Unknown among the scored cells, and among those of new types.
  double unknown_among_scored;
  double unknown_among_new;
  Index scored_cells;
  Index new_type_cells;
  Index unlabelled_cells;
  std::vector<TypeMetrics> types;
  /// True types by best labels.
  compute::Dense<Index> confusion;
};

/// Collective.
LabelMetrics score_labels(const parallel::Comm& comm, std::span<const ScoredCell> cells,
                          Index types);

/// The mean silhouette width of groups in a Euclidean space, on about 2,000 cells chosen by key.
/// Cells of a negative group are left out. NaN with fewer than two groups. Collective.
double silhouette(const parallel::Comm& comm, const compute::Matrix& points,
                  std::span<const std::int32_t> groups, std::span<const compute::Key> keys);

}  // namespace priorgraph::evaluate
