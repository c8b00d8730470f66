#pragma once

#include <span>
#include <vector>

#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/annotate/reference.hpp"
#include "priorgraph/evaluate/folds.hpp"
#include "priorgraph/evaluate/label_metrics.hpp"

/// Cross-validation of cell types. A fold runs on one rank, which sees all the cells.
namespace priorgraph::evaluate {

/// Trains on a split's training cells, from gene choice on, and annotates its held-out cells.
io::Parts run_label_fold(compute::Device& device, const annotate::Reference& all,
                         const Split& split, const annotate::Priors& priors,
                         const annotate::ModelOptions& options,
                         const annotate::QueryOptions& query_options, parallel::Log& log);

/// The held-out annotations of all folds.
struct PooledFolds {
  annotate::Annotations annotations;
  /// Each cell's type, or ScoredCell::kNewType if its fold's training cells had none of it.
  std::vector<std::int32_t> truth;

  PooledFolds(Index cells, float unknown_threshold);
  /// Takes what run_label_fold returned for this split.
  void add(const annotate::Reference& all, const Split& split, const io::Parts& result);
};

}  // namespace priorgraph::evaluate
