#include "priorgraph/learn/objective.hpp"

#include <algorithm>
#include <array>

#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::learn {

namespace kernel = compute::kernel;
using compute::In;
using compute::Out;

namespace {
enum Term { kSupervised, kConsistency, kReconstruction, kTerms };
}

struct Objective::Pass {
  const Batch& batch;
  Layers<const float> weights;
  Layers<float> gradient;
  Index rows;
  Out losses;

  /// `count` blocks of a stacked array, from block `first` on.
  Out blocks(Out stacked, Index first = 0, Index count = 1) const {
    return stacked.row_range({first * rows, (first + count) * rows});
  }
  Out loss(Term term) const { return losses.column_range({term, term + 1}); }
};

Objective::Objective(compute::Device& device, const NetworkShape& shape, const LossOptions& options,
                     Index rows, Index branches)
    : device_(device),
      shape_(shape),
      options_(options),
      kinds_(branches / shape.channels),
      hidden_(zeros(device, branches * rows, shape.hidden)),
      hidden_gradient_(zeros(device, branches * rows, shape.hidden)),
      message_(zeros(device, branches * rows, shape.embedding)),
      embedding_(zeros(device, branches * rows, shape.embedding)),
      embedding_gradient_(zeros(device, branches * rows, shape.embedding)),
      output_(zeros(device, rows, shape.outputs)),
      output_gradient_(zeros(device, rows, shape.outputs)),
      side_output_(zeros(device, rows, shape.outputs)),
      side_gradient_(zeros(device, rows, shape.outputs)),
      over_all_pairs_(zeros(device, rows, shape.embedding)),
      gram_(zeros(device, shape.embedding, shape.embedding)) {}

void Objective::evaluate(const Batch& batch, In weights, Out gradient, compute::Key salt) {
  losses_ = zeros(device_, batch.inputs.rows, kTerms);
  const Pass pass{
      batch, {shape_, weights.data}, {shape_, gradient.data}, batch.inputs.rows, losses_};
  embed(pass, salt);
  score_outputs(pass);
  if (options_.alpha < 1) score_reconstruction(pass);
  propagate_back(pass);
  device_.sum_over_ranks(gradient);
}

void Objective::embed(const Pass& pass, compute::Key salt) {
  const Index branches = shape_.channels * kinds_;
  device_.multiply(pass.batch.first_hops, pass.weights.first, pass.blocks(hidden_, 0, branches),
                   {});
  for (Index branch = 0; branch < branches; ++branch) {
    const Out hidden = pass.blocks(hidden_, branch);
    device_.run(pass.rows, kernel::Activate{hidden, options_.dropout, pass.batch.keys.data,
                                            compute::mix(salt, branch)});
    device_.multiply(hidden, pass.weights.second[branch / kinds_], pass.blocks(message_), {});
    pass.batch.graphs[branch].apply(pass.blocks(message_), pass.blocks(embedding_, branch));
  }
  device_.run(branches * pass.rows, kernel::Activate{embedding_});
}

// Leaves the gradients of the own path, the heads and the embeddings.
void Objective::score_outputs(const Pass& pass) {
  const Batch& batch = pass.batch;
  const bool classifies = shape_.head == Head::kClassify;
  const auto supervise = [&](Out output, Out gradient) {
    const auto scale = static_cast<float>(options_.alpha / std::max(batch.total_weight, 1e-9));
    if (classifies) {
      device_.run(pass.rows, kernel::Softmax{output});
      device_.run(pass.rows, kernel::CrossEntropy{output, batch.labels.data, batch.weights, scale,
                                                  gradient, pass.loss(kSupervised)});
    } else {
      device_.run(pass.rows, kernel::SquaredError{output, batch.values, batch.weights, scale,
                                                  gradient, pass.loss(kSupervised)});
    }
  };
  const auto through_head = [&](Index branch, Out output_gradient, float scale, float keep) {
    const Index channel = branch / kinds_;
    device_.multiply(pass.blocks(embedding_, branch), output_gradient, pass.gradient.head[channel],
                     {.transpose_a = true, .scale = scale, .keep = keep});
    device_.multiply(output_gradient, pass.weights.head[channel],
                     pass.blocks(embedding_gradient_, branch),
                     {.transpose_b = true, .scale = scale});
  };
  const Out output = pass.blocks(output_);
  const Out gradient = pass.blocks(output_gradient_);
  const Out side = pass.blocks(side_output_);
  const Out side_gradient = pass.blocks(side_gradient_);

  device_.multiply(batch.inputs, pass.weights.own, side, {});
  supervise(side, side_gradient);
  device_.multiply(batch.inputs, side_gradient, pass.gradient.own, {.transpose_a = true});

  for (Index channel = 0; channel < shape_.channels; ++channel) {
    device_.multiply(pass.blocks(embedding_, channel * kinds_), pass.weights.head[channel], output,
                     {.keep = channel == 0 ? 0.F : 1.F});
  }
  supervise(output, gradient);

  // One PPMI branch stands in for all channels, so its output is scaled by their number.
  const auto channels = static_cast<float>(shape_.channels);
  const float consistency = options_.alpha * options_.consistency_weight /
                            static_cast<float>(batch.cells * (classifies ? 1 : shape_.outputs));
  for (Index channel = 0; kinds_ == 2 && channel < shape_.channels; ++channel) {
    const Index branch = 2 * channel + 1;
    device_.multiply(pass.blocks(embedding_, branch), pass.weights.head[channel], side,
                     {.scale = channels});
    if (classifies) device_.run(pass.rows, kernel::Softmax{side});
    device_.run(pass.rows, kernel::Disagreement{output, side, classifies, consistency, gradient,
                                                side_gradient, pass.loss(kConsistency)});
    through_head(branch, side_gradient, channels, 0);
  }
  for (Index channel = 0; channel < shape_.channels; ++channel) {
    through_head(channel * kinds_, gradient, 1, kinds_ == 2 ? 1 : 0);
  }
}

// Covers every pair of cells, edge or not, at linear cost and with no sampling.
void Objective::score_reconstruction(const Pass& pass) {
  const auto cells = static_cast<float>(pass.batch.cells);
  const float scale = (1 - options_.alpha) / cells / static_cast<float>(shape_.embedding);
  const Out over_edges = pass.blocks(message_);
  const Out over_all_pairs = pass.blocks(over_all_pairs_);
  for (Index branch = 0; branch < shape_.channels * kinds_; branch += kinds_) {
    const Out embedding = pass.blocks(embedding_, branch);
    pass.batch.graphs[branch].apply(embedding, over_edges);
    device_.multiply(embedding, embedding, gram_, {.transpose_a = true, .scale = 1 / cells});
    device_.sum_over_ranks(gram_);
    device_.multiply(embedding, gram_, over_all_pairs, {});
    device_.run(pass.rows, kernel::Reconstruction{embedding, over_edges, over_all_pairs, scale,
                                                  pass.blocks(embedding_gradient_, branch),
                                                  pass.loss(kReconstruction)});
  }
}

void Objective::propagate_back(const Pass& pass) {
  const Index branches = shape_.channels * kinds_;
  device_.run(branches * pass.rows, kernel::ActivateBackward{embedding_, embedding_gradient_});
  // The graphs are symmetric, so each is its own transpose.
  for (Index branch = 0; branch < branches; ++branch) {
    pass.batch.graphs[branch].apply(pass.blocks(embedding_gradient_, branch),
                                    pass.blocks(message_, branch));
  }
  for (Index channel = 0; channel < shape_.channels; ++channel) {
    const auto of_channel = [&](Out stacked) {
      return pass.blocks(stacked, channel * kinds_, kinds_);
    };
    device_.multiply(of_channel(hidden_), of_channel(message_), pass.gradient.second[channel],
                     {.transpose_a = true});
    device_.multiply(of_channel(message_), pass.weights.second[channel],
                     of_channel(hidden_gradient_), {.transpose_b = true});
  }
  device_.run(branches * pass.rows,
              kernel::ActivateBackward{hidden_, hidden_gradient_, options_.dropout});
  device_.multiply(pass.batch.first_hops, pass.blocks(hidden_gradient_, 0, branches),
                   pass.gradient.first, {.transpose_a = true});
}

Loss Objective::loss() const {
  const compute::OnHost by_row(device_, losses_);
  std::array<double, kTerms> sums{};
  for (Index i = 0; i < by_row.rows * kTerms; ++i) sums[i % kTerms] += by_row.data[i];
  device_.comm().sum_each<double>(sums);
  return {sums[kSupervised], sums[kConsistency], sums[kReconstruction]};
}

}  // namespace priorgraph::learn
