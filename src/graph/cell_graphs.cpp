#include "priorgraph/graph/cell_graphs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/graph/fusion.hpp"

namespace priorgraph::graph {
namespace {

std::vector<Graph> fuse_views(compute::Device& device, const std::vector<Graph>& views, Index k) {
  if (views.size() == 1) return {to_adjacency(views[0])};
  const Similarity expression = to_similarity(views[0]);
  std::vector<Graph> fused;
  for (const Graph& view : std::span(views).subspan(1)) {
    fused.push_back(to_adjacency(fuse(device, expression, to_similarity(view), k)));
  }
  return fused;
}

}  // namespace

Index neighbour_count(const GraphOptions& options, Index cells) {
  const auto share = static_cast<Index>(options.neighbour_share * cells);
  return std::min(options.neighbours, std::max<Index>(share, 2));
}

CellGraphs build_cell_graphs(compute::Device& device, compute::Matrix expression,
                             std::vector<compute::Matrix> channels,
                             std::span<const compute::Key> keys, const GraphOptions& options,
                             parallel::Log& log) {
  const Index k = neighbour_count(options, device.comm().sum(expression.rows));
  const parallel::Log::Stage searching(log, "neighbours");
  Neighbours neighbours =
      find_neighbours(device, std::move(expression), std::move(channels), keys, k, options.search);
  if (neighbours.recall < 1) {
    log.note(fmt::format("the approximate search found {:.1f} % of the true neighbours",
                         100 * neighbours.recall));
  }

  const parallel::Log::Stage fusing(log, "fusion");
  CellGraphs graphs{std::move(neighbours.placement),
                    fuse_views(device, neighbours.views, k),
                    {},
                    std::move(neighbours.views[0])};
  neighbours.views.clear();

  const parallel::Log::Stage walking(log, "walks and PPMI");
  for (Graph& adjacency : graphs.adjacency) {
    if (options.walks.walks > 0) {
      const compute::Key seed = compute::mix(options.seed, graphs.ppmi.size());
      Edges counts = count_walks(device, adjacency, graphs.placement.keys(), seed, options.walks);
      graphs.ppmi.push_back(
          with_loops(ppmi(adjacency.vertices, std::move(counts)), options.loop_weight));
    }
    adjacency = with_loops(std::move(adjacency), options.loop_weight);
  }
  return graphs;
}

}  // namespace priorgraph::graph
