#include "priorgraph/report/umap.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/numbers.hpp"

namespace priorgraph::report {
namespace {

using compute::Matrix;

Matrix map_of(const Matrix& points, compute::Key seed = 0) {
  const auto device = compute::open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
  return umap(*device, points, {.seed = seed});
}

Index nearest_on(const Matrix& map, Index i) {
  const auto distance = [&](Index j) {
    return j == i ? INFINITY : std::hypot(map(i, 0) - map(j, 0), map(i, 1) - map(j, 1));
  };
  Index nearest = 0;
  for (Index j = 1; j < map.rows; ++j) nearest = distance(j) < distance(nearest) ? j : nearest;
  return nearest;
}

TEST(Umap, PartsClustersThatItsStartMixes) {
  constexpr Index kClusters = 6;
  for (const compute::Key seed : {1, 2, 3}) {
    Matrix points = testing::random_matrix(300, 2 + kClusters, seed);
    for (Index i = 0; i < points.rows; ++i) points(i, 2 + i % kClusters) += 5;
    const Matrix map = map_of(points, seed);
    for (Index i = 0; i < map.rows; ++i) EXPECT_EQ(nearest_on(map, i) % kClusters, i % kClusters);
  }
}

TEST(Umap, KeepsNeighboursOnARing) {
  constexpr Index kPoints = 400;
  Matrix points(kPoints, 2);
  for (Index i = 0; i < kPoints; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / kPoints;
    points(i, 0) = static_cast<float>(std::cos(angle));
    points(i, 1) = static_cast<float>(std::sin(angle));
  }
  const Matrix map = map_of(points);
  Index strays = 0;
  for (Index i = 0; i < kPoints; ++i) {
    const Index steps = std::abs(nearest_on(map, i) - i);
    strays += std::min(steps, kPoints - steps) > 15 ? 1 : 0;
  }
  // The ring may cross itself.
  EXPECT_LT(strays, kPoints / 20);
}

TEST(Umap, DependsOnTheSeedAlone) {
  const Matrix points = testing::random_matrix(100, 5, 4);
  EXPECT_EQ(map_of(points, 7), map_of(points, 7));
  EXPECT_NE(map_of(points, 7), map_of(points, 8));
}

TEST(Umap, PlacesFewOrEqualPoints) {
  for (const Matrix& points :
       {testing::random_matrix(1, 4, 5), testing::random_matrix(3, 1, 6), Matrix(50, 4, 1.F)}) {
    const Matrix map = map_of(points);
    ASSERT_EQ(map.rows, points.rows);
    EXPECT_TRUE(std::ranges::all_of(map.values, [](float x) { return std::isfinite(x); }));
  }
}

}  // namespace
}  // namespace priorgraph::report
