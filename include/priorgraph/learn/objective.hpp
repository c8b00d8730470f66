#pragma once

#include "priorgraph/learn/batches.hpp"

namespace priorgraph::learn {

/// loss = alpha (supervised + consistency_weight * consistency) + (1 - alpha) reconstruction
struct LossOptions {
  float alpha = 0.9F;
  float consistency_weight = 0.3F;
  float dropout = 0.2F;
};

/// The three terms of the loss, with their weights applied.
struct Loss {
  /// Cross-entropy or squared error, of the adjacency branches and of the own path.
  double supervised = 0;
  /// The squared difference between the adjacency branches' output and each PPMI branch's.
  double consistency = 0;
  /// How far the embedding's inner products are from the adjacency graphs.
  double reconstruction = 0;

  double total() const { return supervised + consistency + reconstruction; }
};

/// The network's loss and gradient on a batch, with the working memory for them.
class Objective {
 public:
  /// For batches with up to `rows` vertices on this rank and `branches` graphs.
  Objective(compute::Device& device, const NetworkShape& shape, const LossOptions& options,
            Index rows, Index branches);

  /// Sets `gradient` to its sum over all ranks. Both arrays are flat. `salt` picks the dropout.
  /// Collective.
  void evaluate(const Batch& batch, compute::In weights, compute::Out gradient, compute::Key salt);
  /// Of the last evaluation. It waits for the device. Collective.
  Loss loss() const;

 private:
  struct Pass;
  void embed(const Pass& pass, compute::Key salt);
  void score_outputs(const Pass& pass);
  void score_reconstruction(const Pass& pass);
  void propagate_back(const Pass& pass);

  compute::Device& device_;
  NetworkShape shape_;
  LossOptions options_;
  /// Branches per channel: 2 with PPMI, 1 without.
  Index kinds_;
  /// Branch below branch.
  compute::Array<float> hidden_, hidden_gradient_, message_, embedding_, embedding_gradient_;
  compute::Array<float> output_, output_gradient_, side_output_, side_gradient_;
  compute::Array<float> over_all_pairs_, gram_, losses_;
};

}  // namespace priorgraph::learn
