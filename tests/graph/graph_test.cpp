#include <algorithm>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/graph/cell_graphs.hpp"
#include "priorgraph/graph/fusion.hpp"
#include "priorgraph/graph/propagator.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::graph {
namespace {

using compute::Key;
using compute::Matrix;
using testing::naive_product;
using testing::near;
using testing::random_matrix;
using testing::rows_of;
using testing::world;

Graph distribute(const Matrix& dense) {
  const Range mine = world().share(dense.rows);
  Edges edges;
  for (Index i = mine.begin; i < mine.end; ++i) {
    for (Index j = 0; j < dense.columns; ++j) {
      if (dense(i, j) != 0) edges.push(j, dense(i, j));
    }
    edges.end_row();
  }
  return make_graph({world(), mine.size()}, std::move(edges));
}

Matrix collect(const Graph& graph) {
  Matrix mine(graph.rows.rows(), graph.vertices.total());
  for (Index i = 0; i < mine.rows; ++i) {
    for (Index at = graph.rows.offsets[i]; at < graph.rows.offsets[i + 1]; ++at) {
      mine(i, graph.vertex(graph.rows.indices[at])) += graph.rows.values[at];
    }
  }
  return compute::gather_rows(graph.vertices.comm(), mine);
}

std::vector<Key> keys_of(Range cells) {
  std::vector<Key> keys;
  for (Index i = cells.begin; i < cells.end; ++i) keys.push_back(compute::mix(i));
  return keys;
}

Matrix keep_largest(Matrix matrix, Index keep) {
  for (Index i = 0; i < matrix.rows; ++i) {
    std::vector sorted(matrix.row(i).begin(), matrix.row(i).end());
    std::ranges::sort(sorted, std::greater());
    for (float& value : matrix.row(i)) value = value >= sorted[keep - 1] ? value : 0;
  }
  return matrix;
}

Matrix naive_distances(Matrix points, Index k) {
  compute::normalise_rows(points);
  Matrix closeness = naive_product(points, compute::transpose(points));
  for (float& value : closeness.values) value = 3 - std::sqrt(std::max(0.F, 2 - 2 * value));
  for (Index i = 0; i < points.rows; ++i) closeness(i, i) = 0;
  closeness = keep_largest(closeness, k);
  for (float& value : closeness.values) value = value > 0 ? 3 - value : 0;
  return closeness;
}

std::vector<double> row_sums(const Matrix& matrix) {
  std::vector<double> sums(matrix.rows);
  for (Index i = 0; i < matrix.rows * matrix.columns; ++i)
    sums[i / matrix.columns] += matrix.values[i];
  return sums;
}

Matrix naive_transition(const Matrix& distances, Index k) {
  const std::vector<double> sums = row_sums(distances);
  Matrix weights(distances.rows, distances.rows);
  for (Index i = 0; i < weights.rows; ++i) {
    for (Index j = 0; j < weights.rows; ++j) {
      const double d = distances(i, j);
      const double sd = 0.5 * (sums[i] / k + sums[j] / k + d) / 3;
      if (d > 0) weights(i, j) = std::exp(-0.5 * d * d / (sd * sd)) / (sd * std::sqrt(2 * M_PI));
    }
    const float total = std::accumulate(weights.row(i).begin(), weights.row(i).end(), 0.F);
    for (float& weight : weights.row(i)) weight /= 2 * total;
    weights(i, i) = 0.5;
  }
  return weights;
}

class Graphs : public ::testing::Test {
 protected:
  std::unique_ptr<compute::Device> owner_ = open_device(world(), compute::DeviceChoice::kAuto);
  compute::Device& device_ = *owner_;
  parallel::Log log_;
};

TEST_F(Graphs, NeighboursMatchBruteForceInEachView) {
  const Range mine = world().share(90);
  Matrix expression = rows_of(random_matrix(90, 6, 1), mine);
  Matrix channel = rows_of(random_matrix(90, 4, 2), mine);
  const Neighbours found = find_neighbours(device_, expression, {channel}, keys_of(mine), 5, {});
  EXPECT_EQ(found.placement.to_cells(found.placement.to_vertices(channel)), channel);
  const auto all = [&](const Matrix& by_cell) {
    return compute::gather_rows(world(), found.placement.to_vertices(by_cell));
  };
  compute::normalise_rows(expression);
  compute::normalise_rows(channel, 0.5);
  // The search keeps four digits of a similarity, and so three of a short distance.
  EXPECT_TRUE(near(collect(found.views[0]), naive_distances(all(expression), 5), 1e-3F));
  EXPECT_TRUE(near(collect(found.views[1]),
                   naive_distances(all(compute::join_columns(expression, channel)), 5), 1e-3F));
}

TEST_F(Graphs, ClusteredSearchFindsNearlyAllNeighbours) {
  const Range mine = world().share(1200);
  const Matrix points = rows_of(random_matrix(1200, 4, 3), mine);
  const Neighbours found =
      find_neighbours(device_, points, {}, keys_of(mine), 8, {.candidates = 256});
  const Matrix actual = collect(found.views[0]);
  const Matrix exact =
      naive_distances(compute::gather_rows(world(), found.placement.to_vertices(points)), 8);
  Index hits = 0;
  for (std::size_t i = 0; i < exact.values.size(); ++i)
    hits += exact.values[i] * actual.values[i] > 0;
  EXPECT_GT(hits, 0.98 * 1200 * 8);
  EXPECT_NEAR(found.recall, hits / (1200.0 * 8), 0.01);
}

TEST_F(Graphs, FusionMatchesDenseProducts) {
  constexpr Index kK = 4;
  const Matrix first = naive_distances(random_matrix(60, 5, 4), kK);
  const Matrix second = naive_distances(random_matrix(60, 5, 5), kK);
  const Similarity a = to_similarity(distribute(first));
  const Similarity b = to_similarity(distribute(second));
  ASSERT_TRUE(near(collect(a.transition), naive_transition(first, kK), 1e-3F));
  const auto diffuse = [](const Matrix& s, const Matrix& p) {
    const Matrix midway = keep_largest(naive_product(s, p), kK + 1);
    return naive_product(midway, compute::transpose(s));
  };
  Matrix sum = diffuse(collect(a.transition), collect(b.transition));
  const Matrix other = diffuse(collect(b.transition), collect(a.transition));
  for (Index i = 0; i < 3600; ++i)
    sum.values[i] = i % 61 == 0 ? 0 : sum.values[i] + other.values[i];
  sum = keep_largest(sum, kK);
  const Graph fused = fuse(device_, a, b, kK);
  EXPECT_TRUE(near(collect(fused), sum));

  const Matrix adjacency = collect(to_adjacency(fused));
  for (Index i = 0; i < 60; ++i) {
    for (Index j = 0; j < 60; ++j) ASSERT_EQ(adjacency(i, j), sum(i, j) + sum(j, i) > 0 ? 1 : 0);
  }
}

TEST_F(Graphs, WalksApproachTheirExpectedCountsAndGiveThePpmiFormula) {
  constexpr int kWalks = 20000;
  const Graph adjacency = to_adjacency(distribute(naive_distances(random_matrix(25, 3, 6), 3)));
  const Edges counts =
      count_walks(device_, adjacency, keys_of(adjacency.vertices.mine()), 1, {.walks = kWalks});
  const Matrix visits = collect(make_graph(adjacency.vertices, counts));
  Matrix step = collect(adjacency);
  const std::vector<double> degree = row_sums(step);
  for (Index i = 0; i < 625; ++i) step.values[i] /= degree[i / 25];
  const Matrix two_steps = naive_product(step, step);
  Matrix pairs = compute::transpose(visits);
  for (Index i = 0; i < 625; ++i) {
    ASSERT_NEAR(visits.values[i] / kWalks, step.values[i] + two_steps.values[i], 0.02);
    pairs.values[i] += visits.values[i];
  }
  const std::vector<double> sums = row_sums(pairs);
  for (Index i = 0; i < 625; ++i) {
    const double ratio = pairs.values[i] * (4.0 * kWalks * 25) / (sums[i / 25] * sums[i % 25]);
    pairs.values[i] = ratio > 1 ? std::log(ratio) : 0;
  }
  EXPECT_TRUE(near(collect(ppmi(adjacency.vertices, counts)), pairs));
}

TEST_F(Graphs, PropagationMatchesTheDenseNormalisedProduct) {
  const Graph adjacency = to_adjacency(distribute(naive_distances(random_matrix(40, 3, 7), 3)));
  Matrix dense = collect(adjacency);
  for (Index i = 0; i < 40; ++i) dense(i, i) += 1;
  const std::vector<double> degree = row_sums(dense);
  for (Index i = 0; i < 1600; ++i) dense.values[i] /= std::sqrt(degree[i / 40] * degree[i % 40]);
  const Range mine = adjacency.vertices.mine();
  const Matrix x = random_matrix(40, 7, 8);
  const auto y = compute::zeros(device_, mine.size(), 7);
  Propagator(device_, normalised(with_loops(adjacency)))
      .apply(upload(device_, rows_of(x, mine)), y);
  EXPECT_TRUE(near(download(device_, y), rows_of(naive_product(dense, x), mine)));
}

TEST_F(Graphs, AreSymmetricAndIndependentOfRanksAndCellOrderAtAnySize) {
  const auto alone = open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
  const auto together = open_device(world(), compute::DeviceChoice::kCpu);
  for (const Index cells : {1, 2, 3, 20, 150, 400}) {
    const GraphOptions options{.search = {.candidates = 128}, .seed = 3};
    const Matrix expression = random_matrix(cells, 5, cells);
    const Matrix channel = random_matrix(cells, 3, cells + 1);
    const Range mine = world().share(cells);
    const CellGraphs shared =
        build_cell_graphs(*together, rows_of(expression, mine), {rows_of(channel, mine)},
                          keys_of(mine), options, log_);
    std::vector<Index> reversed(cells);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    std::vector<Key> keys = keys_of({0, cells});
    std::ranges::reverse(keys);
    const CellGraphs whole =
        build_cell_graphs(*alone, select_rows(expression, reversed),
                          {select_rows(channel, reversed)}, keys, options, log_);
    EXPECT_EQ(collect(shared.adjacency[0]), collect(whole.adjacency[0])) << cells;
    const Matrix walked = collect(shared.ppmi[0]);
    EXPECT_TRUE(near(walked, collect(whole.ppmi[0]))) << cells;
    EXPECT_TRUE(near(walked, compute::transpose(walked))) << cells;
  }
}

}  // namespace
}  // namespace priorgraph::graph
