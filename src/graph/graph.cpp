#include "priorgraph/graph/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace priorgraph::graph {

Graph make_graph(const parallel::Partition& vertices, Edges edges) {
  const Range mine = vertices.mine();
  std::vector<Index> ghosts;
  std::ranges::copy_if(edges.indices, std::back_inserter(ghosts),
                       [mine](Index vertex) { return !mine.contains(vertex); });
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  ghosts.shrink_to_fit();
  std::vector<std::int32_t> columns(edges.indices.size());
  std::ranges::transform(edges.indices, columns.begin(), [&](Index vertex) {
    if (mine.contains(vertex)) return vertex - mine.begin;
    return mine.size() + (std::ranges::lower_bound(ghosts, vertex) - ghosts.begin());
  });
  const Index width = mine.size() + std::ssize(ghosts);
  return {vertices,
          {width, std::move(edges.offsets), std::move(columns), std::move(edges.values)},
          std::move(ghosts)};
}

std::vector<std::vector<Index>> request_rows(const parallel::Partition& vertices,
                                             std::span<const Index> wanted) {
  std::vector<std::vector<Index>> requests(vertices.comm().size());
  for (const Index vertex : wanted) {
    const int owner = vertices.owner(vertex);
    requests[owner].push_back(vertex - vertices.of(owner).begin);
  }
  return vertices.comm().exchange(std::move(requests));
}

Graph with_rows_of(Graph graph, std::span<const Index> wanted) {
  const parallel::Comm& comm = graph.vertices.comm();
  if (comm.size() == 1) return graph;
  const auto requests = request_rows(graph.vertices, wanted);
  std::vector<std::vector<Index>> lengths(comm.size());
  std::vector<std::vector<Index>> targets(comm.size());
  std::vector<std::vector<float>> weights(comm.size());
  for (int peer = 0; peer < comm.size(); ++peer) {
    for (const Index row : requests[peer]) {
      lengths[peer].push_back(graph.rows.row_indices(row).size());
      for (const auto column : graph.rows.row_indices(row))
        targets[peer].push_back(graph.vertex(column));
      std::ranges::copy(graph.rows.row_values(row), std::back_inserter(weights[peer]));
    }
  }
  Edges edges{.offsets = std::move(graph.rows.offsets), .values = std::move(graph.rows.values)};
  for (const auto column : graph.rows.indices) edges.indices.push_back(graph.vertex(column));
  for (const auto& part : comm.exchange(std::move(lengths))) {
    for (const Index length : part) edges.offsets.push_back(edges.entries() + length);
  }
  for (const auto& part : comm.exchange(std::move(targets))) {
    edges.indices.insert(edges.indices.end(), part.begin(), part.end());
  }
  for (const auto& part : comm.exchange(std::move(weights))) {
    edges.values.insert(edges.values.end(), part.begin(), part.end());
  }
  return make_graph(graph.vertices, std::move(edges));
}

std::vector<float> with_ghost_values(const Graph& graph, std::vector<float> values) {
  std::vector<std::vector<float>> replies;
  for (const auto& rows : request_rows(graph.vertices, graph.ghosts)) {
    std::vector<float>& reply = replies.emplace_back();
    for (const Index row : rows) reply.push_back(values[row]);
  }
  for (const auto& part : graph.vertices.comm().exchange(std::move(replies))) {
    values.insert(values.end(), part.begin(), part.end());
  }
  return values;
}

Graph with_loops(Graph graph, float weight) {
  compute::SparseRows rows{.columns = graph.rows.columns};
  rows.indices.reserve(graph.rows.entries() + graph.rows.rows());
  rows.values.reserve(rows.indices.capacity());
  for (std::int32_t i = 0; i < graph.rows.rows(); ++i) {
    rows.append_rows(graph.rows, {i, i + 1});
    rows.push(i, weight);
    ++rows.offsets.back();
  }
  graph.rows = std::move(rows);
  return graph;
}

Graph normalised(Graph graph) {
  compute::SparseRows& rows = graph.rows;
  std::vector<float> scale(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto weights = rows.row_values(i);
    scale[i] = 1 / std::sqrt(std::accumulate(weights.begin(), weights.end(), 0.F));
  }
  scale = with_ghost_values(graph, std::move(scale));
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at) {
      rows.values[at] *= scale[i] * scale[rows.indices[at]];
    }
  }
  return graph;
}

}  // namespace priorgraph::graph
