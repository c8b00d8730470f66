#include "smoother.hpp"

#include <utility>

#include "priorgraph/graph/fusion.hpp"

namespace priorgraph::annotate {
namespace {

graph::Graph averaging(const graph::Graph& directions, float fewest_directions) {
  const compute::SparseRows& all = directions.rows;
  compute::SparseRows rows{.columns = all.columns};
  rows.reserve(all.entries() + all.rows());
  for (std::int32_t i = 0; i < all.rows(); ++i) {
    rows.indices.push_back(i);
    for (Index at = all.offsets[i]; at < all.offsets[i + 1]; ++at) {
      if (all.values[at] >= fewest_directions) rows.indices.push_back(all.indices[at]);
    }
    rows.values.resize(rows.indices.size(),
                       1 / static_cast<float>(rows.indices.size() - rows.values.size()));
    rows.end_row();
  }
  return {directions.vertices, std::move(rows), directions.ghosts};
}

}  // namespace

Smoother::Smoother(compute::Device& device, graph::Placement placement, const graph::Graph& nearest)
    : Smoother(device, graph::count_directions(nearest), std::move(placement)) {}

Smoother::Smoother(compute::Device& device, const graph::Graph& directions,
                   graph::Placement placement)
    : device_(device),
      placement_(std::move(placement)),
      mutual_(device, averaging(directions, 2)),
      either_(device, averaging(directions, 1)) {}

compute::Matrix Smoother::apply(const graph::Propagator& graph, const compute::Matrix& values,
                                int times) const {
  auto current = compute::upload(device_, placement_.to_vertices(values));
  auto next = compute::zeros(device_, current.rows, current.columns);
  for (int i = 0; i < times; ++i) {
    graph.apply(current, next);
    std::swap(current, next);
  }
  return placement_.to_cells(compute::download(device_, current));
}

}  // namespace priorgraph::annotate
