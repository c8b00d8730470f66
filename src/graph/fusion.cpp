#include "priorgraph/graph/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "edges.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/graph/transpose.hpp"

namespace priorgraph::graph {
namespace {

constexpr float kKernelWidth = 0.5F;

// `graph`, with a row for each of `wanted` after its own. Collective.
class Extended {
 public:
  Extended(const Graph& graph, std::span<const Index> wanted)
      : own_(graph), copy_(with_rows_of(graph, wanted)) {}
  const Graph* operator->() const { return copy_ ? &*copy_ : &own_; }
  const Graph& operator*() const { return copy_ ? *copy_ : own_; }

 private:
  const Graph& own_;
  std::optional<Graph> copy_;
};

// The rows of one below those of the other.
Graph stacked(const Graph& top, const Graph& bottom) {
  Edges edges;
  edges.reserve(top.rows.entries() + bottom.rows.entries());
  append_edges(top, edges);
  append_edges(bottom, edges);
  return make_graph(top.vertices, std::move(edges));
}

compute::SparseRows shifted(compute::SparseRows rows, Index columns) {
  for (std::int32_t& column : rows.indices) column += static_cast<std::int32_t>(columns);
  rows.columns += columns;
  return rows;
}

// From one entry more than a row keeps, in the column numbers of `numbering`.
Graph largest_off_diagonal(const Graph& numbering, const compute::Dense<std::int32_t>& columns,
                           const compute::Matrix& weights) {
  Edges edges = build_edges(columns.rows, [&](Index i, Row& row) {
    for (Index j = 0; j < columns.columns; ++j) {
      if (weights(i, j) > 0 && columns(i, j) != i)
        row.emplace_back(numbering.vertex(columns(i, j)), weights(i, j));
    }
    if (std::ssize(row) < columns.columns) return;
    row.erase(std::ranges::min_element(
        row, {}, [](const auto& entry) { return std::pair(entry.second, -entry.first); }));
  });
  return make_graph(numbering.vertices, std::move(edges));
}

}  // namespace

Similarity to_similarity(const Graph& distances) {
  const compute::SparseRows& rows = distances.rows;
  std::vector<float> spread(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto row = rows.row_values(i);
    spread[i] = std::accumulate(row.begin(), row.end(), 0.F) / std::max<Index>(row.size(), 1);
  }
  spread = with_ghost_values(distances, std::move(spread));
  Edges edges = build_edges(rows.rows(), [&](Index i, Row& row) {
    float total = 0;
    for (Index at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at) {
      const float distance = rows.values[at];
      const float width =
          kKernelWidth * (spread[i] + spread[rows.indices[at]] + distance) / 3 + 1e-4F;
      const float affinity = std::exp(-distance * distance / (2 * width * width)) / width;
      row.emplace_back(distances.vertex(rows.indices[at]), affinity);
      total += affinity;
    }
    for (auto& entry : row) entry.second /= 2 * total;
    row.emplace_back(distances.vertex(i), 0.5F);
    merge_repeats(row);
  });
  Graph transition = make_graph(distances.vertices, std::move(edges));
  Graph flipped = transposed(transition);
  return {std::move(transition), std::move(flipped)};
}

Graph fuse(compute::Device& device, const Similarity& first, const Similarity& second, Index k) {
  // As one product, [S1 S2, S2 S1] times S1' above S2', whose left side never leaves the device.
  const Extended second_reached(second.transition, first.transition.ghosts);
  const Extended first_reached(first.transition, second.transition.ghosts);
  const Graph back = stacked(*Extended(first.transposed, second_reached->ghosts),
                             *Extended(second.transposed, first_reached->ghosts));
  const Index rows = first.transition.rows.rows();
  // The vertex itself, and k others.
  const Index keep = k + 1;
  compute::Result<std::int32_t> kept(device, rows, keep);
  compute::Result weights(device, rows, keep);
  {
    const auto columns = compute::zeros<std::int32_t>(device, rows, 2 * keep);
    const auto values = compute::zeros(device, rows, 2 * keep);
    const auto halfway = [&](const Graph& a, const compute::SparseRows& b, Range half) {
      device.multiply_pruned(lend(device, a.rows), lend(device, b), columns.column_range(half),
                             values.column_range(half));
    };
    halfway(first.transition, second_reached->rows, {0, keep});
    halfway(second.transition, shifted(first_reached->rows, second_reached->rows.columns),
            {keep, 2 * keep});
    device.multiply_pruned(as_sparse(device, columns, values, back.rows.rows()),
                           lend(device, back.rows), kept, weights);
  }
  return largest_off_diagonal(back, std::move(kept).take(), std::move(weights).take());
}

Graph count_directions(const Graph& graph) {
  Edges once = build_edges(graph.rows.rows(), [&](Index i, Row& row) {
    for (const std::int32_t column : graph.rows.row_indices(i))
      row.emplace_back(graph.vertex(column), 1);
    if (row.empty()) row.emplace_back(graph.vertex(i), 1);
  });
  return make_graph(graph.vertices, plus_transposed(make_graph(graph.vertices, std::move(once))));
}

Graph to_adjacency(const Graph& graph) {
  Graph adjacency = count_directions(graph);
  std::ranges::fill(adjacency.rows.values, 1.F);
  return adjacency;
}

}  // namespace priorgraph::graph
