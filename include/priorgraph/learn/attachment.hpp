#pragma once

#include <vector>

#include "priorgraph/learn/network.hpp"

/// Predicts for new samples by attaching each, alone, to the training graphs. Its result then does
/// not depend on what else is predicted, and a single sample is enough. For one-rank devices.
namespace priorgraph::learn {

/// What the training vertices pass to a new neighbour in each layer.
struct Anchors {
  compute::Matrix first_messages;
  /// One for each channel's adjacency graph.
  std::vector<compute::Matrix> second_messages;
};

Anchors make_anchors(compute::Device& device, const Network& network, const Branches& branches,
                     const compute::Matrix& features);

/// `neighbours` has, for each channel, the training rows that each new sample is joined to.
/// The outputs are values, so the head must be kRegress.
Outputs predict_attached(compute::Device& device, const Network& network, const Anchors& anchors,
                         const std::vector<compute::Dense<Index>>& neighbours, float loop_weight,
                         const compute::Matrix& features);

}  // namespace priorgraph::learn
