#include "priorgraph/graph/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::graph {

Graph make_graph(const parallel::Partition& vertices, Edges edges) {
  const Range mine = vertices.mine();
  // Each ghost's column; a hash, as an atlas has millions of entries that reach one.
  std::unordered_map<Index, std::int32_t> column_of;
  if (mine.size() < vertices.total()) {
    for (const Index vertex : edges.indices) {
      if (!mine.contains(vertex)) column_of.try_emplace(vertex);
    }
  }
  std::vector<Index> ghosts;
  ghosts.reserve(column_of.size());
  for (const auto& entry : column_of) ghosts.push_back(entry.first);
  std::ranges::sort(ghosts);
  for (Index i = 0; i < std::ssize(ghosts); ++i)
    column_of[ghosts[i]] = static_cast<std::int32_t>(mine.size() + i);
  std::vector<std::int32_t> columns(edges.indices.size());
  parallel::for_blocks(std::ssize(columns), 1 << 16, [&](Range entries) {
    for (Index at = entries.begin; at < entries.end; ++at) {
      const Index vertex = edges.indices[at];
      columns[at] = mine.contains(vertex) ? static_cast<std::int32_t>(vertex - mine.begin)
                                          : column_of.at(vertex);
    }
  });
  const Index width = mine.size() + std::ssize(ghosts);
  return {vertices,
          {width, std::move(edges.offsets), std::move(columns), std::move(edges.values)},
          std::move(ghosts)};
}

void append_edges(const Graph& graph, Edges& edges) {
  const Index before = edges.entries();
  for (const Index end : std::span(graph.rows.offsets).subspan(1))
    edges.offsets.push_back(before + end);
  edges.indices.resize(edges.entries());
  std::ranges::transform(graph.rows.indices, edges.indices.begin() + before,
                         [&](std::int32_t column) { return graph.vertex(column); });
  edges.values.insert(edges.values.end(), graph.rows.values.begin(), graph.rows.values.end());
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

std::optional<Graph> with_rows_of(const Graph& graph, std::span<const Index> wanted) {
  const parallel::Comm& comm = graph.vertices.comm();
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
  lengths = comm.exchange(std::move(lengths));
  targets = comm.exchange(std::move(targets));
  weights = comm.exchange(std::move(weights));
  if (wanted.empty()) return std::nullopt;

  Edges edges;
  Index entries = graph.rows.entries();
  for (const auto& part : targets) entries += std::ssize(part);
  edges.reserve(entries);
  append_edges(graph, edges);
  for (const auto& part : lengths) {
    for (const Index length : part) edges.offsets.push_back(edges.entries() + length);
  }
  for (int peer = 0; peer < comm.size(); ++peer) {
    edges.indices.insert(edges.indices.end(), targets[peer].begin(), targets[peer].end());
    edges.values.insert(edges.values.end(), weights[peer].begin(), weights[peer].end());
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
  rows.reserve(graph.rows.entries() + graph.rows.rows());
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
  constexpr Index kGrain = 4096;
  parallel::for_blocks(rows.rows(), kGrain, [&](Range block) {
    for (Index i = block.begin; i < block.end; ++i) {
      const auto weights = rows.row_values(i);
      scale[i] = 1 / std::sqrt(std::accumulate(weights.begin(), weights.end(), 0.F));
    }
  });
  scale = with_ghost_values(graph, std::move(scale));
  parallel::for_blocks(rows.rows(), kGrain, [&](Range block) {
    for (Index i = block.begin; i < block.end; ++i) {
      for (Index at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
        rows.values[at] *= scale[i] * scale[rows.indices[at]];
    }
  });
  return graph;
}

}  // namespace priorgraph::graph
