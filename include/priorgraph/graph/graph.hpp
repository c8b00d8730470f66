#pragma once

#include <optional>
#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/parallel/partition.hpp"

namespace priorgraph::graph {

/// This rank's rows of a weighted graph. Columns count the rank's own vertices first and then its
/// ghosts, the other ranks' vertices that these rows reach.
struct Graph {
  parallel::Partition vertices;
  compute::SparseRows rows;
  /// Ascending.
  std::vector<Index> ghosts;

  Index vertex(std::int32_t column) const {
    const Range mine = vertices.mine();
    return column < mine.size() ? mine.begin + column : ghosts[column - mine.size()];
  }
};

/// Rows whose columns are vertex numbers.
using Edges = compute::Sparse<Index>;

/// Keeps the order of each row's entries.
Graph make_graph(const parallel::Partition& vertices, Edges edges);

/// The way back: adds the rows of `graph` to `edges`.
void append_edges(const Graph& graph, Edges& edges);

/// Fetches the rows of other ranks' vertices `wanted` (ascending), and puts them after this rank's.
/// Nothing if this rank wants none, as `graph` then serves. Collective.
std::optional<Graph> with_rows_of(const Graph& graph, std::span<const Index> wanted);

/// Tells each rank which of its rows the others want. Collective.
std::vector<std::vector<Index>> request_rows(const parallel::Partition& vertices,
                                             std::span<const Index> wanted);

/// One value for each own vertex, followed by the ghosts' values. Collective.
std::vector<float> with_ghost_values(const Graph& graph, std::vector<float> values);

/// Adds the identity, times `weight`. A loop that the graph had stays a separate entry.
Graph with_loops(Graph graph, float weight = 1);

/// D^-1/2 G D^-1/2, where D holds the row sums, which must be positive. Collective.
Graph normalised(Graph graph);

}  // namespace priorgraph::graph
