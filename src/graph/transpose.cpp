#include "priorgraph/graph/transpose.hpp"

#include <algorithm>

#include "edges.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::graph {
namespace {

struct Edge {
  Index to;
  Index from;
  float weight;
};

// The edges that lead to each of this rank's vertices. Collective.
class Arrivals {
 public:
  explicit Arrivals(const Graph& graph)
      : first_(graph.vertices.mine().begin), from_here_(compute::transpose(graph.rows)) {
    const parallel::Comm& comm = graph.vertices.comm();
    std::vector<std::vector<Edge>> leaving(comm.size());
    for (Index row = graph.rows.rows(); const Index ghost : graph.ghosts) {
      std::vector<Edge>& to_owner = leaving[graph.vertices.owner(ghost)];
      for (Index at = from_here_.offsets[row]; at < from_here_.offsets[row + 1]; ++at)
        to_owner.push_back({ghost, first_ + from_here_.indices[at], from_here_.values[at]});
      ++row;
    }
    for (const std::vector<Edge>& part : comm.exchange(std::move(leaving)))
      from_elsewhere_.insert(from_elsewhere_.end(), part.begin(), part.end());
    std::ranges::stable_sort(from_elsewhere_, {}, &Edge::to);
  }

  void append(Index i, Row& row) const {
    for (Index at = from_here_.offsets[i]; at < from_here_.offsets[i + 1]; ++at)
      row.emplace_back(first_ + from_here_.indices[at], from_here_.values[at]);
    for (auto edge = std::ranges::lower_bound(from_elsewhere_, first_ + i, {}, &Edge::to);
         edge != from_elsewhere_.end() && edge->to == first_ + i; ++edge) {
      row.emplace_back(edge->from, edge->weight);
    }
  }

 private:
  Index first_;
  compute::SparseRows from_here_;
  std::vector<Edge> from_elsewhere_;
};

}  // namespace

Graph transposed(const Graph& graph) {
  if (graph.vertices.comm().size() == 1) return {graph.vertices, compute::transpose(graph.rows)};
  const Arrivals arrivals(graph);
  return make_graph(graph.vertices, build_edges(graph.rows.rows(), [&](Index i, Row& row) {
                      arrivals.append(i, row);
                    }));
}

Edges plus_transposed(const Graph& graph) {
  const Arrivals arrivals(graph);
  return build_edges(graph.rows.rows(), [&](Index i, Row& row) {
    for (Index at = graph.rows.offsets[i]; at < graph.rows.offsets[i + 1]; ++at)
      row.emplace_back(graph.vertex(graph.rows.indices[at]), graph.rows.values[at]);
    arrivals.append(i, row);
    merge_repeats(row);
  });
}

}  // namespace priorgraph::graph
