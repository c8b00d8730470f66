#include "priorgraph/learn/batches.hpp"

#include <numeric>

#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::learn {
namespace {

constexpr Index kRunLength = 64;

struct Dealing {
  Index batches;

  Index batch_of(Index vertex) const { return vertex / kRunLength % batches; }
  Index number_in_batch(Index vertex) const {
    return vertex / kRunLength / batches * kRunLength + vertex % kRunLength;
  }
};

graph::Edges induced(const graph::Graph& whole, std::span<const std::int32_t> rows, Dealing dealing,
                     Index batch) {
  graph::Edges edges;
  for (const std::int32_t row : rows) {
    for (Index at = whole.rows.offsets[row]; at < whole.rows.offsets[row + 1]; ++at) {
      const Index vertex = whole.vertex(whole.rows.indices[at]);
      if (dealing.batch_of(vertex) == batch) {
        edges.push(dealing.number_in_batch(vertex), whole.rows.values[at]);
      }
    }
    edges.end_row();
  }
  edges.values.shrink_to_fit();
  return edges;
}

template <class T>
compute::Dense<T> select(std::span<const T> values, Index columns,
                         std::span<const std::int32_t> rows) {
  compute::Dense<T> chosen(std::ssize(rows), columns);
  for (Index i = 0; i < chosen.rows; ++i) {
    std::copy_n(values.begin() + rows[i] * columns, columns, chosen.row(i).begin());
  }
  return chosen;
}

std::vector<Batch> deal_targets(compute::Device& device, const graph::Placement& placement,
                                const Targets& targets,
                                const std::vector<std::vector<std::int32_t>>& members) {
  const Index cells = targets.weights.rows;
  const auto labels = placement.to_vertices(
      targets.labels.empty() ? compute::Dense<std::int32_t>(cells, 1)
                             : compute::Dense<std::int32_t>::column(targets.labels));
  const compute::Matrix values = placement.to_vertices(
      targets.values.columns > 0 ? targets.values : compute::Matrix(cells, 0));
  const compute::Matrix weights = placement.to_vertices(targets.weights);

  std::vector<Batch> batches;
  for (const std::vector<std::int32_t>& rows : members) {
    compute::Matrix own_weights = select<float>(weights.values, weights.columns, rows);
    const double weight =
        std::accumulate(own_weights.values.begin(), own_weights.values.end(), 0.0);
    batches.push_back({.cells = device.comm().sum<Index>(std::ssize(rows)),
                       .total_weight = device.comm().sum(weight),
                       .keys = upload(device, select<compute::Key>(placement.keys(), 1, rows)),
                       .labels = upload(device, select<std::int32_t>(labels.values, 1, rows)),
                       .values = upload(device, select<float>(values.values, values.columns, rows)),
                       .weights = upload(device, std::move(own_weights))});
  }
  return batches;
}

}  // namespace

std::vector<Batch> make_batches(compute::Device& device, graph::CellGraphs graphs,
                                compute::Matrix features, const Targets& targets, Index count) {
  graphs.nearest.reset();
  const Dealing dealing{count};
  const Range mine = graphs.placement.vertices().mine();
  std::vector<std::vector<std::int32_t>> members(count);
  for (std::int32_t row = 0; row < mine.size(); ++row) {
    members[dealing.batch_of(mine.begin + row)].push_back(row);
  }
  std::vector<Batch> batches = deal_targets(device, graphs.placement, targets, members);
  const auto gather = [&](compute::In from, Index batch, compute::Out to) {
    device.run(to.rows, compute::kernel::Gather{from, lend(device, members[batch]).data, to});
  };

  const auto inputs = place_features(device, graphs.placement, std::exchange(features, {}));
  const auto hop = compute::zeros(device, inputs.rows, inputs.columns);
  std::vector<graph::Graph> wholes = take_branch_graphs(graphs);
  for (Index batch = 0; batch < count; ++batch) {
    const Index rows = std::ssize(members[batch]);
    batches[batch].inputs = compute::zeros(device, rows, inputs.columns);
    batches[batch].first_hops = compute::zeros(device, rows * std::ssize(wholes), inputs.columns);
    gather(inputs, batch, batches[batch].inputs);
  }
  for (Index branch = 0; branch < std::ssize(wholes); ++branch) {
    std::vector<graph::Edges> parts(count);
    parallel::for_each(count, [&](Index batch) {
      parts[batch] = induced(wholes[branch], members[batch], dealing, batch);
    });
    for (Index batch = 0; batch < count; ++batch) {
      const parallel::Partition vertices(device.comm(), std::ssize(members[batch]));
      batches[batch].graphs.emplace_back(
          device, graph::normalised(graph::make_graph(vertices, std::move(parts[batch]))));
    }
    graph::Propagator(device, graph::normalised(std::move(wholes[branch]))).apply(inputs, hop);
    for (Index batch = 0; batch < count; ++batch) {
      const Index rows = batches[batch].inputs.rows;
      gather(hop, batch, batches[batch].first_hops.row_range({branch * rows, (branch + 1) * rows}));
    }
  }
  return batches;
}

}  // namespace priorgraph::learn
