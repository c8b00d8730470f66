#pragma once

#include <span>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/graph/graph.hpp"

namespace priorgraph::graph {

struct WalkOptions {
  /// From each cell. More make the PPMI graph denser and training slower, with no gain in accuracy.
  int walks = 12;
  /// 1 or 2.
  int steps = 2;
};

/// Where the random walks from each vertex stop, as an entry of 1 for each stop. No row of
/// `adjacency` may be empty. Collective.
Edges count_walks(compute::Device& device, const Graph& adjacency,
                  std::span<const compute::Key> keys, compute::Key seed,
                  const WalkOptions& options);

/// The positive pointwise mutual information of counts + counts'. Collective.
Graph ppmi(const parallel::Partition& vertices, Edges counts);

}  // namespace priorgraph::graph
