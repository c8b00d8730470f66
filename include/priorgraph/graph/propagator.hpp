#pragma once

#include <vector>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/graph/graph.hpp"

namespace priorgraph::graph {

/// A graph on the device, with the plan for exchanging its halo. Both members are collective.
class Propagator {
 public:
  Propagator(compute::Device& device, Graph graph);

  /// y = G x, where both hold this rank's vertices.
  void apply(compute::In x, compute::Out y) const;

 private:
  compute::Device* device_;
  compute::SparseArray rows_;
  compute::Array<std::int32_t> sent_rows_;
  std::vector<Index> send_offsets_{0};
  std::vector<Index> receive_offsets_{0};
};

}  // namespace priorgraph::graph
