#include "priorgraph/graph/saved_graphs.hpp"

#include <algorithm>

namespace priorgraph::graph {
namespace {

using compute::Dense;

void put_all(io::SavedStage& stage, const std::string& kind, const std::vector<Graph>& graphs) {
  stage.shared().put(kind, graphs.size());
  for (std::size_t number = 0; number < graphs.size(); ++number) {
    const Graph& graph = graphs[number];
    const std::string name = kind + std::to_string(number);
    Dense<Index> lengths(graph.rows.rows(), 1);
    for (Index i = 0; i < lengths.rows; ++i) lengths(i, 0) = std::ssize(graph.rows.row_indices(i));
    Dense<Index> targets(graph.rows.entries(), 1);
    std::ranges::transform(graph.rows.indices, targets.values.begin(),
                           [&](std::int32_t column) { return graph.vertex(column); });
    stage.put_rows(name + "-lengths", std::move(lengths));
    stage.put_rows(name + "-targets", std::move(targets));
    stage.put_rows(name + "-weights", compute::Matrix::column(graph.rows.values));
  }
}

std::vector<Graph> get_all(io::SavedStage& stage, const std::string& kind,
                           const parallel::Partition& vertices) {
  std::vector<Graph> graphs;
  while (std::ssize(graphs) < stage.shared().get<Index>(kind)) {
    const std::string name = kind + std::to_string(graphs.size());
    Edges edges;
    for (const Index length :
         stage.get_rows<Index>(name + "-lengths", vertices.mine().size()).values) {
      edges.offsets.push_back(edges.entries() + length);
    }
    edges.indices = stage.get_rows<Index>(name + "-targets", edges.entries()).values;
    edges.values = stage.get_rows<float>(name + "-weights", edges.entries()).values;
    graphs.push_back(make_graph(vertices, std::move(edges)));
  }
  return graphs;
}

}  // namespace

void put_graphs(io::SavedStage& stage, const CellGraphs& graphs) {
  const std::vector<Index>& starts = graphs.placement.list_starts();
  const Range mine = graphs.placement.vertices().mine();
  Dense<Index> lists(mine.size(), 1);
  for (Index i = 0; i < lists.rows; ++i) {
    lists(i, 0) = std::ranges::upper_bound(starts, mine.begin + i) - starts.begin() - 1;
  }
  stage.shared().put("lists", starts.size() - 1);
  stage.put_rows("lists", graphs.placement.to_cells(lists));
  put_all(stage, "adjacency", graphs.adjacency);
  put_all(stage, "ppmi", graphs.ppmi);
}

CellGraphs get_graphs(const parallel::Comm& comm, io::SavedStage& stage,
                      std::span<const compute::Key> keys) {
  CellGraphs graphs{Placement(comm, stage.get_rows<Index>("lists", std::ssize(keys)).values,
                              stage.shared().get<Index>("lists"), keys)};
  graphs.adjacency = get_all(stage, "adjacency", graphs.placement.vertices());
  graphs.ppmi = get_all(stage, "ppmi", graphs.placement.vertices());
  return graphs;
}

}  // namespace priorgraph::graph
