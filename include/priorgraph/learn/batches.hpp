#pragma once

#include <vector>

#include "priorgraph/learn/network.hpp"

namespace priorgraph::learn {

/// What the network should give for this rank's cells. A weight of 0 masks its cell or value.
struct Targets {
  /// To classify: one label per cell, and one column of weights.
  std::vector<std::int32_t> labels;
  /// To regress: finite values, with a weight for each.
  compute::Matrix values;
  compute::Matrix weights;
};

/// This rank's vertices of one training batch, on the device.
struct Batch {
  /// Over all ranks.
  Index cells = 0;
  double total_weight = 0;

  compute::Array<float> inputs;
  /// The inputs times each branch's whole graph, branch below branch. They never change.
  compute::Array<float> first_hops;
  /// Each branch's graph among the batch's vertices.
  std::vector<graph::Propagator> graphs;
  compute::Array<compute::Key> keys;
  compute::Array<std::int32_t> labels;
  compute::Array<float> values;
  compute::Array<float> weights;
};

/// Deals runs of neighbouring vertices out to `count` batches. A batch keeps many of its edges, is
/// spread over all ranks and types, and does not depend on the number of ranks. Collective.
std::vector<Batch> make_batches(compute::Device& device, graph::CellGraphs graphs,
                                compute::Matrix features, const Targets& targets, Index count);

}  // namespace priorgraph::learn
