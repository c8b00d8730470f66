#include "priorgraph/graph/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "edges.hpp"
#include "petsc_matrix.hpp"
#include "priorgraph/compute/array.hpp"

namespace priorgraph::graph {
namespace {

constexpr float kKernelWidth = 0.5F;

void append_row(const Graph& graph, Index i, Row& row) {
  for (Index at = graph.rows.offsets[i]; at < graph.rows.offsets[i + 1]; ++at) {
    row.emplace_back(graph.vertex(graph.rows.indices[at]), graph.rows.values[at]);
  }
}

Graph pruned_product(compute::Device& device, const Graph& a, const Graph& b, Index keep) {
  const std::optional<Graph> extended = with_rows_of(b, a.ghosts);
  const Graph& reached = extended ? *extended : b;
  const auto columns = compute::zeros<std::int32_t>(device, a.rows.rows(), keep);
  const auto values = compute::zeros(device, a.rows.rows(), keep);
  device.multiply_pruned(compute::lend(device, a.rows), compute::lend(device, reached.rows),
                         columns, values);
  const compute::OnHost kept(device, columns);
  const compute::OnHost weights(device, values);
  Edges edges;
  edges.indices.reserve(kept.rows * keep);
  edges.values.reserve(kept.rows * keep);
  for (Index i = 0; i < kept.rows; ++i) {
    for (Index j = 0; j < keep; ++j) {
      if (weights[i][j] > 0) edges.push(reached.vertex(kept[i][j]), weights[i][j]);
    }
    edges.end_row();
  }
  return make_graph(a.vertices, std::move(edges));
}

Graph diffuse(compute::Device& device, const Similarity& along, const Graph& other, Index keep) {
  return pruned_product(device, pruned_product(device, along.transition, other, keep),
                        along.transposed, keep);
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
  Graph transposed =
      PetscMatrix(distances.vertices, edges).transposed().to_graph([](double weight) {
        return static_cast<float>(weight);
      });
  return {make_graph(distances.vertices, std::move(edges)), std::move(transposed)};
}

Graph fuse(compute::Device& device, const Similarity& first, const Similarity& second, Index k) {
  const Graph one = diffuse(device, first, second.transition, 2 * k);
  const Graph other = diffuse(device, second, first.transition, 2 * k);
  return make_graph(one.vertices, build_edges(one.rows.rows(), [&](Index i, Row& row) {
                      append_row(one, i, row);
                      append_row(other, i, row);
                      merge_repeats(row);
                      std::erase_if(row, [self = one.vertex(i)](const auto& entry) {
                        return entry.first == self;
                      });
                      if (std::ssize(row) <= k) return;
                      std::ranges::nth_element(row, row.begin() + k, {}, [](const auto& entry) {
                        return std::pair(-entry.second, entry.first);
                      });
                      row.resize(k);
                    }));
}

Graph count_directions(const Graph& graph) {
  PetscMatrix matrix(graph.vertices, build_edges(graph.rows.rows(), [&](Index i, Row& row) {
                       for (const std::int32_t column : graph.rows.row_indices(i))
                         row.emplace_back(graph.vertex(column), 1);
                       if (row.empty()) row.emplace_back(graph.vertex(i), 1);
                       merge_repeats(row);
                     }));
  matrix.add_transpose();
  return matrix.to_graph([](double weight) { return static_cast<float>(weight); });
}

Graph to_adjacency(const Graph& graph) {
  Graph adjacency = count_directions(graph);
  std::ranges::fill(adjacency.rows.values, 1.F);
  return adjacency;
}

}  // namespace priorgraph::graph
