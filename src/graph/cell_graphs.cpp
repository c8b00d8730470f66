#include "priorgraph/graph/cell_graphs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/graph/fusion.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::graph {
namespace {

// An atlas has not the memory to spare.
constexpr Index kMostForTwoAtOnce = 200'000;

// Part of making a graph is work for one thread, so a rank with no others to keep in step with
// makes two at once.
std::vector<Graph> make_graphs(const parallel::Partition& vertices, Index count,
                               const std::function<Graph(Index)>& make) {
  std::vector graphs(count, Graph{vertices});
  if (count == 2 && vertices.comm().size() == 1 && vertices.total() <= kMostForTwoAtOnce) {
    parallel::run_together([&] { graphs[0] = make(0); }, [&] { graphs[1] = make(1); });
  } else {
    for (Index i = 0; i < count; ++i) graphs[i] = make(i);
  }
  return graphs;
}

std::vector<Graph> fuse_views(compute::Device& device, const std::vector<Graph>& views, Index k) {
  if (views.size() == 1) return {to_adjacency(views[0])};
  const Similarity expression = to_similarity(views[0]);
  return make_graphs(views[0].vertices, std::ssize(views) - 1, [&](Index channel) {
    return to_adjacency(fuse(device, expression, to_similarity(views[channel + 1]), k));
  });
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
  const parallel::Partition& vertices = graphs.placement.vertices();
  const Index count = std::ssize(graphs.adjacency);
  graphs.ppmi = make_graphs(vertices, options.walks.walks > 0 ? count : 0, [&](Index i) {
    Edges counts = count_walks(device, graphs.adjacency[i], graphs.placement.keys(),
                               compute::mix(options.seed, i), options.walks);
    return with_loops(ppmi(vertices, std::move(counts)), options.loop_weight);
  });
  graphs.adjacency = make_graphs(vertices, count, [&](Index i) {
    return with_loops(std::move(graphs.adjacency[i]), options.loop_weight);
  });
  return graphs;
}

}  // namespace priorgraph::graph
