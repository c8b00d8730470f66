#pragma once

#include <map>
#include <string>
#include <vector>

#include "priorgraph/drug/model.hpp"
#include "priorgraph/evaluate/campaign.hpp"
#include "priorgraph/evaluate/folds.hpp"

namespace priorgraph::evaluate {

/// One cross-validation of a campaign. Trials are listed by setting and then by repeat, and those
/// of one repeat have the same folds.
struct DrugTrial {
  /// Names the point of an option grid.
  std::string setting;
  Index repeat = 0;
  drug::ModelOptions options;
  Folds folds;
};

/// `choice` is a number of random folds, "loo", "tissue", or where given folds are. Groups of cells
/// stay whole. Throws InputError if a fold would leave too little to train on. Rank-local.
Folds drug_folds(const drug::Panel& panel, const std::string& choice,
                 const features::Factor& tissues, compute::Key seed, parallel::Log& log);

/// Held-out predictions of every sample, by name: those of kDrugModels that apply, "low" and
/// "high".
using HeldOut = std::map<std::string, compute::Matrix>;

/// The combined model, its two parts, and the baselines.
inline constexpr std::array kDrugModels{"combined", "graph",       "kernel",
                                        "ridge",    "tissue_mean", "drug_mean"};

/// The folds of some trials as the tasks of a campaign. It keeps references to its arguments.
class DrugTasks {
 public:
  DrugTasks(const drug::Panel& panel, const drug::Priors& priors, const features::Factor& tissues,
            const std::vector<DrugTrial>& trials);

  Index count() const { return first_tasks_.back(); }
  /// How many folds a rank can hold at once in about 4 GB.
  Index most_at_once() const;
  /// Refits the model and the baselines on one fold's training samples.
  io::Parts operator()(Index task, compute::Device& device, parallel::Log& log) const;
  /// Joins a trial's finished folds. Rank-local.
  HeldOut collect(const Campaign& campaign, Index trial) const;
  /// Repeats what the first fold had to say, such as which gene sets it used. Rank-local.
  static void replay_log(const Campaign& campaign, parallel::Log& log);

 private:
  const drug::Panel& panel_;
  const drug::Priors& priors_;
  const features::Factor& tissues_;
  const std::vector<DrugTrial>& trials_;
  std::vector<Index> first_tasks_{0};
};

}  // namespace priorgraph::evaluate
