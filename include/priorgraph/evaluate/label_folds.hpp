#pragma once

#include <string>
#include <vector>

#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/annotate/reference.hpp"
#include "priorgraph/evaluate/folds.hpp"
#include "priorgraph/evaluate/stress.hpp"

/// Cross-validation of cell types. A fold runs on one rank, which sees all the cells.
namespace priorgraph::evaluate {

/// One combination of options in one repeat.
struct LabelTrial {
  std::string setting;
  Index repeat = 0;
  annotate::ModelOptions model;
  StressOptions stress;
};

/// Every trial runs on every fold of its repeat. The tasks are numbered trial by trial.
struct LabelStudy {
  annotate::Reference reference;
  /// Of the reference's cells.
  std::vector<std::string> names;
  annotate::Priors priors;
  annotate::QueryOptions query;
  /// One for each repeat.
  std::vector<Folds> folds;
  std::vector<LabelTrial> trials;

  Index fold_count() const { return std::ssize(folds.front().levels); }
  Index task_count() const { return std::ssize(trials) * fold_count(); }
};

/// `count` folds, stratified by type, that split no group. With a count of 0, or no more groups
/// than that, each group is a fold. `groups` may be empty.
Folds label_folds(const LabelStudy& study, const features::Factor& groups, Index count,
                  compute::Key seed);

/// Trains on a task's training cells, from gene choice on, and annotates its held-out cells.
io::Parts run_label_task(compute::Device& device, const LabelStudy& study, Index task,
                         parallel::Log& log);

/// The held-out annotations of all folds.
struct PooledFolds {
  annotate::Annotations annotations;
  /// Each cell's type, or ScoredCell::kNewType if its fold's training cells had none of it.
  std::vector<std::int32_t> truth;

  PooledFolds(Index cells, float unknown_threshold);
  /// Takes what run_label_task returned for this split.
  void add(const annotate::Reference& all, const Split& split, const io::Parts& result);
};

}  // namespace priorgraph::evaluate
