#include "priorgraph/graph/ppmi.hpp"

#include <algorithm>
#include <cmath>

#include "edges.hpp"
#include "petsc_matrix.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/graph/transpose.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::graph {

Edges count_walks(compute::Device& device, const Graph& adjacency,
                  std::span<const compute::Key> keys, compute::Key seed,
                  const WalkOptions& options) {
  // With the halo's rows at hand, a walk of two steps never has to leave the rank.
  const std::optional<Graph> extended = with_rows_of(adjacency, adjacency.ghosts);
  const Graph& onward = extended ? *extended : adjacency;
  const Index rows = adjacency.rows.rows();
  const auto first = compute::zeros<std::int32_t>(device, rows, options.walks);
  const auto second =
      compute::zeros<std::int32_t>(device, rows, options.steps > 1 ? options.walks : 0);
  device.run(rows, compute::kernel::Walk{compute::lend(device, adjacency.rows),
                                         compute::lend(device, onward.rows),
                                         compute::lend(device, keys.data(), rows, 1).data,
                                         compute::mix(seed), first, second});
  const compute::OnHost first_stop(device, first);
  const compute::OnHost second_stop(device, second);
  return build_edges(rows, [&](Index i, Row& row) {
    for (Index j = 0; j < first.columns; ++j)
      row.emplace_back(adjacency.vertex(first_stop[i][j]), 1);
    for (Index j = 0; j < second.columns; ++j)
      row.emplace_back(onward.vertex(second_stop[i][j]), 1);
  });
}

Graph ppmi(const parallel::Partition& vertices, Edges counts) {
  Edges ratios = [&] {
    PetscMatrix matrix(vertices, plus_transposed(make_graph(vertices, std::move(counts))));
    matrix.divide_by_expected();
    return matrix.entries_above(1);
  }();
  parallel::for_blocks(ratios.entries(), 1 << 16, [&](Range some) {
    for (Index at = some.begin; at < some.end; ++at)
      ratios.values[at] = std::log(ratios.values[at]);
  });
  return make_graph(vertices, std::move(ratios));
}

}  // namespace priorgraph::graph
