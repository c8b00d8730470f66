#include "priorgraph/graph/clustering.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::graph {
namespace {

using compute::Key;
using compute::Matrix;

constexpr Index kSamplePerCentre = 32;
constexpr int kIterations = 5;

// About `wanted` cells over all ranks, and never none: those whose keys hash lowest.
std::vector<Index> sample_rows(const parallel::Comm& comm, std::span<const Key> keys,
                               Index wanted) {
  const auto draw = [&](Index i) { return compute::uniform(compute::mix(keys[i])); };
  float lowest = 1;
  for (Index i = 0; i < std::ssize(keys); ++i) lowest = std::min(lowest, draw(i));
  const float share = static_cast<float>(wanted) / comm.sum<Index>(keys.size());
  const float limit = std::max(share, -comm.max(-lowest));
  std::vector<Index> rows;
  for (Index i = 0; i < std::ssize(keys); ++i) {
    if (draw(i) <= limit) rows.push_back(i);
  }
  return rows;
}

Matrix first_centres(const parallel::Comm& comm, const Matrix& points, std::span<const Key> keys,
                     Index count) {
  const std::vector<Index> rows = sample_rows(comm, keys, count);
  std::vector<Key> chosen_keys(rows.size());
  std::ranges::transform(rows, chosen_keys.begin(), [&](Index row) { return keys[row]; });
  chosen_keys = comm.gather_all(chosen_keys);
  std::vector<Index> order(chosen_keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](Index i) { return chosen_keys[i]; };
  std::ranges::stable_sort(order, {}, key);
  order.erase(
      std::unique(order.begin(), order.end(), [&](Index a, Index b) { return key(a) == key(b); }),
      order.end());
  return compute::select_rows(compute::gather_rows(comm, compute::select_rows(points, rows)),
                              order);
}

// Orders the centres by single linkage (Prim's algorithm), which finishes a dense group before it
// leaves for the next. Ranks take runs of this order, so most neighbours share a rank.
Matrix in_linkage_order(compute::Device& device, const Matrix& centres) {
  constexpr Index kLinks = 24;
  const auto links =
      nearest_rows(device, compute::lend(device, centres), centres, std::min(kLinks, centres.rows));
  std::vector<float> pull(centres.rows, -2.F);
  std::vector<Index> order;
  while (std::ssize(order) < centres.rows) {
    const Index next = order.emplace_back(std::ranges::max_element(pull) - pull.begin());
    pull[next] = -FLT_MAX;
    for (const Index other : links.row(next)) {
      if (pull[other] == -FLT_MAX) continue;
      const auto from = centres.row(next);
      pull[other] = std::max(pull[other], std::inner_product(from.begin(), from.end(),
                                                             centres.row(other).begin(), 0.F));
    }
  }
  return compute::select_rows(centres, order);
}

}  // namespace

compute::Dense<Index> nearest_rows(compute::Device& device, compute::In points, const Matrix& base,
                                   Index count) {
  const auto ids = compute::upload(device, compute::Dense<Index>(points.rows, count, -1));
  device.search({.queries = points,
                 .base = compute::lend(device, base),
                 .segments = {0, static_cast<int>(base.columns)},
                 .lists = {0, base.rows},
                 .first_ids = {0},
                 .ids = ids,
                 .similarities = compute::upload(device, Matrix(points.rows, count, -FLT_MAX))});
  return compute::download(device, ids);
}

Matrix cluster_centres(compute::Device& device, const Matrix& points, std::span<const Key> keys,
                       Index count) {
  const parallel::Comm& comm = device.comm();
  const Matrix sample =
      compute::select_rows(points, sample_rows(comm, keys, count * kSamplePerCentre));
  const auto on_device = compute::lend(device, sample);
  Matrix centres = first_centres(comm, points, keys, count);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const auto nearest = nearest_rows(device, on_device, centres, 1);
    compute::Precise sums(centres.rows, centres.columns);
    for (Index i = 0; i < sample.rows; ++i) {
      for (Index j = 0; j < sample.columns; ++j) sums(nearest(i, 0), j) += sample(i, j);
    }
    comm.sum_each<double>(sums.values);
    centres = compute::convert<float>(sums);
    compute::normalise_rows(centres);
  }
  return in_linkage_order(device, centres);
}

}  // namespace priorgraph::graph
