#pragma once

#include <optional>
#include <span>
#include <vector>

#include "priorgraph/graph/neighbours.hpp"
#include "priorgraph/graph/ppmi.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::graph {

struct GraphOptions {
  /// The most neighbours a cell has.
  Index neighbours = 15;
  /// Small data sets get this share of their cells instead, and at least 2, so that a rare type's
  /// neighbours are still of its own kind.
  float neighbour_share = 1.F / 30;
  /// Of a cell itself, beside 1 for each neighbour.
  float loop_weight = 1;
  NeighbourOptions search;
  /// With no walks there are no PPMI graphs.
  WalkOptions walks;
  compute::Key seed = 0;
};

Index neighbour_count(const GraphOptions& options, Index cells);

/// One graph per channel, or one of expression alone if there are no channels. Each has its loops
/// and is not yet normalised.
struct CellGraphs {
  Placement placement;
  std::vector<Graph> adjacency;
  std::vector<Graph> ppmi;
  /// The expression view of Neighbours, for users of the graphs other than the network.
  std::optional<Graph> nearest;
};

/// kNN, fusion, walks and PPMI, from coordinates and keys for this rank's cells. Collective.
CellGraphs build_cell_graphs(compute::Device& device, compute::Matrix expression,
                             std::vector<compute::Matrix> channels,
                             std::span<const compute::Key> keys, const GraphOptions& options,
                             parallel::Log& log);

}  // namespace priorgraph::graph
