#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/graph/graph.hpp"
#include "priorgraph/graph/placement.hpp"

namespace priorgraph::graph {

struct NeighbourOptions {
  /// How much a gene-set channel counts in its view, beside expression at 1.
  float channel_weight = 0.5F;
  /// About how many cells each cell is compared with. Up to twice as many are searched exactly;
  /// more are clustered, and a cell searches its nearest clusters. That comes to five eighths
  /// as many below 275,000 cells, and rises to 2.25 times as many at a million.
  Index candidates = 8192;
};

struct Neighbours {
  Placement placement;
  /// The expression view, then one for each channel. A row holds the vertex's nearest others,
  /// nearest first, weighted by the distance between unit vectors.
  std::vector<Graph> views;
  /// The share of the true neighbours that were found, measured on a few hundred cells; 1 if the
  /// search was exact.
  double recall = 1;
};

/// Cosine k nearest neighbours, in expression and in expression joined with each channel. Rows
/// are this rank's cells, centred on their mean. Only cells more alike than that mean are
/// neighbours, so in a handful of cells some have none. Collective.
Neighbours find_neighbours(compute::Device& device, compute::Matrix expression,
                           std::vector<compute::Matrix> channels,
                           std::span<const compute::Key> keys, Index k,
                           const NeighbourOptions& options);

}  // namespace priorgraph::graph
