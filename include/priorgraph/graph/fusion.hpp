#pragma once

#include "priorgraph/compute/device.hpp"
#include "priorgraph/graph/graph.hpp"

/// Similarity network fusion (Wang et al. 2014) on sparse rows. Every function is collective.
namespace priorgraph::graph {

/// One view, ready to fuse.
struct Similarity {
  /// Half of each row's weight is on the vertex itself, and half on its neighbours.
  Graph transition;
  Graph transposed;
};

/// From the distances to each vertex's neighbours, by SNFtool's locally scaled Gaussian kernel.
Similarity to_similarity(const Graph& distances);

/// One round of fusion, S1 S2 S1' + S2 S1 S2'. S1 S2 and S2 S1 keep k + 1 entries a row, and the
/// sum keeps the k largest off the diagonal.
Graph fuse(compute::Device& device, const Similarity& first, const Similarity& second, Index k);

/// The binary, symmetric graph with these edges. A vertex with none gets a loop.
Graph to_adjacency(const Graph& graph);

/// The symmetric graph in which an edge weighs 2 if it runs both ways in `graph`, and 1 otherwise.
Graph count_directions(const Graph& graph);

}  // namespace priorgraph::graph
