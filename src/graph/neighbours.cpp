#include "priorgraph/graph/neighbours.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "edges.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/graph/clustering.hpp"
#include "recall.hpp"

namespace priorgraph::graph {
namespace {

using compute::Dense;
using compute::Device;
using compute::Matrix;

struct SearchPlan {
  Placement placement;
  /// The lists that each vertex searches; no columns in an exact search.
  Dense<Index> probes;
};

SearchPlan plan_exact(const parallel::Comm& comm, std::span<const compute::Key> keys) {
  // Runs of keys, which only serve to spread the vertices over the ranks.
  constexpr int kBits = 10;
  std::vector<Index> lists(keys.size());
  std::ranges::transform(keys, lists.begin(), [](compute::Key key) { return key >> (64 - kBits); });
  return {Placement(comm, lists, Index{1} << kBits, keys), {}};
}

SearchPlan plan_clustered(Device& device, const Matrix& points, std::span<const compute::Key> keys,
                          Index cells, Index candidates) {
  // An atlas has larger populations of like cells, so it takes more comparisons to keep the recall.
  candidates = std::llround(candidates * std::clamp(cells / 440e3, 0.625, 2.25));
  // Lists grow in a large atlas, so that comparing with all centres costs less than searching.
  const Index list_size = std::max<Index>(candidates / 32, std::sqrt(cells) / 4);
  const Matrix centres = cluster_centres(device, points, keys, cells / list_size);
  const Index probe_count = std::min(std::max<Index>(candidates / list_size, 16), centres.rows);
  const auto probes = nearest_rows(device, compute::lend(device, points), centres, probe_count);
  std::vector<Index> lists(points.rows);
  for (Index i = 0; i < points.rows; ++i) lists[i] = probes(i, 0);
  Placement placement(device.comm(), lists, centres.rows, keys);
  Dense<Index> placed = placement.to_vertices(probes);
  return {std::move(placement), std::move(placed)};
}

// For each rank, the lists of its own that this rank's vertices search.
std::vector<std::vector<Index>> wanted_lists(const SearchPlan& plan) {
  std::vector<bool> wanted(plan.placement.list_starts().size(), plan.probes.columns == 0);
  for (const Index list : plan.probes.values) wanted[list] = true;
  std::vector<std::vector<Index>> by_owner(plan.placement.vertices().comm().size());
  for (int owner = 0; owner < std::ssize(by_owner); ++owner) {
    const Range lists = plan.placement.lists_of(owner);
    for (Index list = lists.begin; list < lists.end; ++list) {
      if (wanted[list]) by_owner[owner].push_back(list);
    }
  }
  return by_owner;
}

// Points `search` at the lists of `owner`, of which its base holds only `present`.
void describe_base(const SearchPlan& plan, int owner, std::span<const Index> present,
                   compute::Search& search) {
  const std::vector<Index>& starts = plan.placement.list_starts();
  const Range lists = plan.placement.lists_of(owner);
  search.first_list = lists.begin;
  if (plan.probes.columns == 0) {
    search.first_ids = {starts[lists.begin]};
    search.lists = {0, search.base.rows};
    return;
  }
  search.first_ids.assign(starts.begin() + lists.begin, starts.begin() + lists.end);
  search.lists = {0};
  for (Index list = lists.begin; list < lists.end; ++list) {
    const bool held = owner == plan.placement.vertices().comm().rank() ||
                      std::ranges::binary_search(present, list);
    search.lists.push_back(search.lists.back() + (held ? starts[list + 1] - starts[list] : 0));
  }
}

// Searches this rank's points, then those that it needs from each other rank in turn, so that it
// never holds more than one other rank's share.
void search_all_ranks(Device& device, const SearchPlan& plan, const Matrix& points,
                      compute::Search search) {
  const parallel::Comm& comm = device.comm();
  const std::vector<Index>& starts = plan.placement.list_starts();
  const auto wanted = wanted_lists(plan);
  const auto requested = comm.exchange(wanted);
  search.base = search.queries;
  describe_base(plan, comm.rank(), {}, search);
  device.search(search);
  for (int shift = 1; shift < comm.size(); ++shift) {
    const int to = (comm.rank() + shift) % comm.size();
    const int from = (comm.rank() + comm.size() - shift) % comm.size();
    std::vector<std::vector<float>> outgoing(comm.size());
    const auto start_of = [&](Index list) {
      return points.values.begin() +
             (starts[list] - plan.placement.vertices().mine().begin) * points.columns;
    };
    for (const Index list : requested[to]) {
      outgoing[to].insert(outgoing[to].end(), start_of(list), start_of(list + 1));
    }
    const std::vector<float> visitors = std::move(comm.exchange(std::move(outgoing))[from]);
    if (visitors.empty()) continue;
    const auto base = compute::lend(device, visitors.data(), std::ssize(visitors) / points.columns,
                                    points.columns);
    search.base = base;
    describe_base(plan, from, wanted[from], search);
    device.search(search);
  }
}

// One view's columns of the results, less each vertex itself.
Graph to_graph(const parallel::Partition& vertices, compute::View<const Index> ids,
               compute::In similarities, float squared_length) {
  Edges edges = build_edges(ids.rows, [&](Index i, Row& row) {
    for (Index j = 0; j < ids.columns && std::ssize(row) < ids.columns - 1; ++j) {
      if (similarities[i][j] <= 0 || ids[i][j] == vertices.mine().begin + i) continue;
      row.emplace_back(ids[i][j],
                       std::sqrt(std::max(0.F, 2 - 2 * similarities[i][j] / squared_length)));
    }
  });
  return make_graph(vertices, std::move(edges));
}

}  // namespace

Neighbours find_neighbours(Device& device, Matrix expression, std::vector<Matrix> channels,
                           std::span<const compute::Key> keys, Index k,
                           const NeighbourOptions& options) {
  const Index cells = device.comm().sum(expression.rows);
  Matrix points = std::move(expression);
  compute::normalise_rows(points);
  SearchPlan plan = cells <= 2 * options.candidates
                        ? plan_exact(device.comm(), keys)
                        : plan_clustered(device, points, keys, cells, options.candidates);
  std::vector<int> segments{0, static_cast<int>(points.columns)};
  for (Matrix& channel : channels) {
    compute::normalise_rows(channel, options.channel_weight);
    points = compute::join_columns(points, std::exchange(channel, {}));
    segments.push_back(static_cast<int>(points.columns));
  }
  points = plan.placement.to_vertices(points);

  const Index views = std::ssize(segments) - 1;
  const Index width = std::min(k + 1, cells);
  const auto ids = compute::upload(device, Dense<Index>(points.rows, views * width, -1));
  const auto similarities = compute::upload(device, Matrix(points.rows, views * width, -FLT_MAX));
  search_all_ranks(device, plan, points,
                   {.queries = compute::lend(device, points),
                    .segments = segments,
                    .probes = compute::lend(device, plan.probes),
                    .ids = ids,
                    .similarities = similarities});
  const compute::OnHost found(device, ids);
  const compute::OnHost closeness(device, similarities);
  Neighbours neighbours{std::move(plan.placement), {}};
  if (plan.probes.columns > 0) {
    neighbours.recall =
        measure_recall(device, neighbours.placement.vertices(), points, segments, closeness);
  }
  points = {};
  plan.probes = {};
  for (Index view = 0; view < views; ++view) {
    const Range columns{view * width, (view + 1) * width};
    const float channel = view == 0 ? 0 : options.channel_weight;
    neighbours.views.push_back(to_graph(neighbours.placement.vertices(),
                                        found.column_range(columns),
                                        closeness.column_range(columns), 1 + channel * channel));
  }
  return neighbours;
}

}  // namespace priorgraph::graph
