#pragma once

#include <vector>

#include "priorgraph/learn/objective.hpp"

namespace priorgraph::learn {

struct TrainingOptions {
  Index hidden = 32;
  /// 0 picks a width from the number of outputs.
  Index embedding = 0;
  /// The fewest Adam steps. The rate falls to zero over the second half of the steps.
  Index steps = 80;
  /// The fewest passes over the cells.
  Index epochs = 3;
  /// Larger data sets are split into batches of about this size, or into 128.
  Index batch_cells = 8192;
  float learning_rate = 0.01F;
  float weight_decay = 1e-3F;
  LossOptions loss;
  compute::Key seed = 0;
};

/// All that training needs in order to go on, on any number of ranks.
struct TrainingState {
  Network network;
  std::vector<float> adam_mean;
  std::vector<float> adam_square;
  /// The loss on the last batch of each finished epoch.
  std::vector<Loss> history;
};

/// Trains the network, data-parallel over the ranks. All members but the accessors are collective.
class Trainer {
 public:
  Trainer(compute::Device& device, graph::CellGraphs graphs, compute::Matrix features,
          const Targets& targets, Head head, Index outputs, const TrainingOptions& options);

  Index epochs() const { return epochs_; }
  Index epochs_done() const { return std::ssize(history_); }
  /// One step on each batch.
  void run_epoch();

  TrainingState state() const;
  void restore(const TrainingState& state);

 private:
  compute::Device& device_;
  TrainingOptions options_;
  NetworkShape shape_;
  std::vector<Batch> batches_;
  Index epochs_;
  Objective objective_;
  compute::Array<float> weights_, gradient_, mean_, square_;
  std::vector<Loss> history_;
};

}  // namespace priorgraph::learn
