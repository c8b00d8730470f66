#include "priorgraph/learn/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::learn {
namespace {

using compute::kernel::Adam;

Index embedding_width(const TrainingOptions& options, Index outputs) {
  if (options.embedding > 0) return options.embedding;
  return outputs <= 24 ? 16 : 32;
}

Index batch_count(Index cells, Index batch_cells) {
  constexpr Index kMostBatches = 128;
  constexpr Index kSmallestBatch = 256;
  const Index size = std::max(batch_cells, kSmallestBatch);
  return std::clamp<Index>((cells + size / 2) / size, 1, kMostBatches);
}

Index most_rows(const std::vector<Batch>& batches) {
  Index rows = 0;
  for (const Batch& batch : batches) rows = std::max(rows, batch.inputs.rows);
  return rows;
}

std::vector<Batch> split(compute::Device& device, graph::CellGraphs graphs,
                         compute::Matrix features, const Targets& targets, Index batch_cells) {
  const Index count = batch_count(graphs.placement.vertices().total(), batch_cells);
  return make_batches(device, std::move(graphs), std::move(features), targets, count);
}

// A flat array as one row.
compute::Array<float> upload_flat(compute::Device& device, std::vector<float> values) {
  compute::Array<float> array = compute::upload(device, std::move(values));
  array.columns = array.stride = std::exchange(array.rows, 1);
  return array;
}

}  // namespace

Trainer::Trainer(compute::Device& device, graph::CellGraphs graphs, compute::Matrix features,
                 const Targets& targets, Head head, Index outputs, const TrainingOptions& options)
    : device_(device),
      options_(options),
      shape_{.head = head,
             .features = features.columns,
             .hidden = options.hidden,
             .embedding = embedding_width(options, outputs),
             .outputs = outputs,
             .channels = std::ssize(graphs.adjacency)},
      batches_(split(device, std::move(graphs), std::move(features), targets, options.batch_cells)),
      epochs_(std::max(options.epochs, (options.steps - 1) / std::ssize(batches_) + 1)),
      objective_(device, shape_, options.loss, most_rows(batches_), std::ssize(batches_[0].graphs)),
      gradient_(compute::zeros(device, 1, shape_.weight_count())) {
  const std::vector<float> zeros(shape_.weight_count());
  restore({initial_network(shape_, options.seed), zeros, zeros, {}});
}

void Trainer::run_epoch() {
  const Index count = std::ssize(batches_);
  for (Index i = 0; i < count; ++i) {
    const Index step = epochs_done() * count + i;
    objective_.evaluate(batches_[i], weights_, gradient_, compute::mix(options_.seed, step));
    const double decay = std::min(1.0, 2 - 2.0 * static_cast<double>(step) / (epochs_ * count));
    const double correction = std::sqrt(1 - std::pow(Adam::kSquareMemory, step + 1)) /
                              (1 - std::pow(Adam::kMeanMemory, step + 1));
    const auto rate = static_cast<float>(options_.learning_rate * decay * correction);
    device_.run(1, Adam{weights_, gradient_, mean_, square_, rate, options_.weight_decay});
  }
  history_.push_back(objective_.loss());
}

TrainingState Trainer::state() const {
  return {{shape_, download(device_, weights_).values},
          download(device_, mean_).values,
          download(device_, square_).values,
          history_};
}

void Trainer::restore(const TrainingState& state) {
  weights_ = upload_flat(device_, state.network.weights);
  mean_ = upload_flat(device_, state.adam_mean);
  square_ = upload_flat(device_, state.adam_square);
  history_ = state.history;
}

}  // namespace priorgraph::learn
