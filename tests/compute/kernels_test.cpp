#include <algorithm>
#include <cfloat>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/moments.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/compute/rows.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::compute {
namespace {

using testing::naive_product;
using testing::near;
using testing::random_matrix;
using testing::random_sparse;
using testing::world;

class Kernels : public ::testing::Test {
 protected:
  std::unique_ptr<Device> owner_ = open_device(world(), DeviceChoice::kCpu);
  Device& device_ = *owner_;
};

TEST_F(Kernels, DenseProductsMatchTheNaiveOnes) {
  for (const auto& [rows, columns] :
       {std::pair{0, 3}, {1, 16}, {5, 45}, {900, 11}, {400, 130}, {9, 1100}}) {
    const Matrix a = random_matrix(rows, 7, 1);
    const Matrix b = random_matrix(7, columns, 2);
    const Matrix c = naive_product(a, b);
    EXPECT_TRUE(near(multiply(device_, a, b), c));
    EXPECT_TRUE(near(multiply(device_, a, transpose(b), {.transpose_b = true}), c));
    EXPECT_TRUE(near(multiply(device_, transpose(a), b, {.transpose_a = true}), c));
    EXPECT_TRUE(
        near(multiply(device_, a, c, {.transpose_a = true}), naive_product(transpose(a), c)));
  }
}

TEST_F(Kernels, SparseProductMatchesAtEveryWidth) {
  const SparseRows a = random_sparse(20, 30, 0.3F, 3);
  for (Index width = 1; width < 135; width += 1 + width / 9) {
    const Matrix b = random_matrix(30, width, width);
    EXPECT_TRUE(near(multiply(device_, a, b), naive_product(to_dense(a), b))) << width;
    // Rows that are not aligned cannot be read past their end.
    Result c(device_, 20, width);
    device_.multiply(lend(device_, a), lend(device_, b), c);
    EXPECT_TRUE(near(std::move(c).take(), naive_product(to_dense(a), b))) << width;
  }
}

TEST_F(Kernels, NormalisingSumsRepeatsAndDropsZerosAndOtherFeatures) {
  const SparseRows stored = testing::untidy_rows(90, 120, 1);
  for (const int genes : {120, 50}) {
    std::vector<std::int32_t> gene_of(120);
    for (int feature = 0; feature < 120; ++feature)
      gene_of[feature] = feature % 7 == 3 ? -1 : feature * 11 % 120 % genes;
    Matrix expected = to_dense(map_columns(stored, gene_of, genes));
    for (Index i = 0; i < expected.rows; ++i) {
      const double total = std::accumulate(expected.row(i).begin(), expected.row(i).end(), 1e-30);
      for (float& value : expected.row(i)) value = std::log1p(1e4 * value / total);
    }
    const SparseRows found = download(device_, device_.normalise(stored, {0, gene_of, genes}));
    EXPECT_TRUE(near(to_dense(found), expected, 1e-6F));
    EXPECT_EQ(found.entries(),
              std::ssize(expected.values) - std::ranges::count(expected.values, 0));
  }
}

TEST_F(Kernels, MomentsAreSumsByGroupInWholeUnits) {
  const SparseRows rows{2, {0, 2, 3, 4, 5}, {0, 1, 1, 1, 0}, {0.5F, 2, 3, 9, 0.25F}};
  const std::vector<std::int32_t> groups{1, 1, -1, 0};
  constexpr Index kOne = 1 << 24;
  const auto all = zeros<Index>(device_, 2, 2 * kMoments);
  const auto sums = zeros<Index>(device_, 2, 2);
  for (const auto& moments : {all, sums}) device_.add_moments(lend(device_, rows), groups, moments);
  EXPECT_EQ(download(device_, sums).values, (std::vector<Index>{kOne / 4, 0, kOne / 2, 5 * kOne}));
  EXPECT_EQ(download(device_, all).values,
            (std::vector<Index>{kOne / 4, kOne / 16, 1, 0, 0, 0, kOne / 2, kOne / 4, 1, 5 * kOne,
                                13 * kOne, 2}));
}

TEST_F(Kernels, PrunedProductKeepsTheLargestEntries) {
  constexpr Index kKeep = 6;
  const SparseRows a = random_sparse(40, 30, 0.08F, 4);
  const SparseRows b = random_sparse(30, 50, 0.1F, 5);
  const auto columns = zeros<std::int32_t>(device_, 40, kKeep);
  const auto values = zeros(device_, 40, kKeep);
  device_.multiply_pruned(lend(device_, a), lend(device_, b), columns, values);
  Matrix expected = naive_product(to_dense(a), to_dense(b));
  Matrix actual(40, 50);
  for (Index i = 0; i < 40; ++i) {
    std::vector sorted(expected.row(i).begin(), expected.row(i).end());
    std::ranges::sort(sorted, std::greater());
    for (float& value : expected.row(i)) value = value >= sorted[kKeep - 1] ? value : 0;
    for (Index j = 0; j < kKeep; ++j) actual(i, columns[i][j]) += values[i][j];
  }
  EXPECT_TRUE(near(actual, expected));
}

TEST_F(Kernels, PrunedProductGivesTiesToTheLowerColumn) {
  const SparseRows a{1, {0, 1}, {0}, {2}};
  const SparseRows b{5, {0, 4}, {4, 1, 3, 2}, {1, 1, 3, 1}};
  const auto columns = zeros<std::int32_t>(device_, 1, 2);
  device_.multiply_pruned(lend(device_, a), lend(device_, b), columns, zeros(device_, 1, 2));
  EXPECT_EQ(std::minmax({columns[0][0], columns[0][1]}), std::minmax({1, 3}));
}

TEST_F(Kernels, SearchFindsTheBestInEachViewAmongTheProbedLists) {
  // Sixteenths multiply and add without rounding, and often tie.
  const auto in_sixteenths = [](Matrix matrix) {
    for (float& value : matrix.values) value = std::round(16 * value) / 16;
    return matrix;
  };
  const Matrix queries = in_sixteenths(random_matrix(21, 9, 6));
  const Matrix base = in_sixteenths(random_matrix(1200, 9, 7));
  const std::vector<Index> lists{0, 3, 3, 640, 1200};
  Dense<Index> probes(21, 2);
  for (Index i = 0; i < 21; ++i) {
    probes(i, 0) = 10 + i % 4;
    probes(i, 1) = 11 + i % 4;
  }
  for (const Index k : {1, 4, 8, 15, 16, 40}) {
    const auto ids = upload(device_, Dense<Index>(21, 2 * k, -1));
    device_.search({.queries = lend(device_, queries),
                    .base = lend(device_, base),
                    .segments = {0, 5, 9},
                    .lists = lists,
                    .first_ids = {0, 3, 3, 640},
                    .probes = lend(device_, probes),
                    .first_list = 10,
                    .ids = ids,
                    .similarities = upload(device_, Matrix(21, 2 * k, -FLT_MAX))});
    for (Index i = 0; i < 21; ++i) {
      for (const Index view : {0, 1}) {
        std::vector<std::pair<double, Index>> order;
        for (Index j = lists[i % 4]; j < lists[std::min<Index>(i % 4 + 2, 4)]; ++j) {
          const float* point = &queries(i, 0);
          order.emplace_back(-std::inner_product(point, point + 5 + 4 * view, &base(j, 0), 0.0), j);
        }
        std::ranges::sort(order);
        order.resize(k, {0, -1});
        for (Index r = 0; r < k; ++r) EXPECT_EQ(ids[i][view * k + r], order[r].second);
      }
    }
  }
}

TEST_F(Kernels, SearchKeepsFourDigitsAtAnyLength) {
  for (const float length : {1e-3F, 1.F, 700.F}) {
    Matrix points = random_matrix(16, 31, 12);
    normalise_rows(points, length);
    const auto ids = upload(device_, Dense<Index>(16, 16, -1));
    const auto found = upload(device_, Matrix(16, 16, -FLT_MAX));
    const auto lent = lend(device_, points);
    device_.search({lent, lent, {0, 31}, {0, 16}, {0}, {}, 0, ids, found});
    const Matrix exact = naive_product(points, transpose(points));
    for (Index i = 0; i < 16; ++i) {
      for (Index j = 0; j < 16; ++j)
        EXPECT_NEAR(found[i][j], exact(i, ids[i][j]), 2e-4F * length * length);
    }
  }
}

TEST_F(Kernels, RanksOfLongRowsMatchAFullSort) {
  constexpr Index kTop = 40;
  SparseRows rows = random_sparse(203, 600, 0.7F, 13);
  for (float& value : rows.values) value = std::round(8 * value) - 2;
  std::vector<std::int32_t> precedence(600);
  for (int column = 0; column < 600; ++column) precedence[column] = column * 77 % 600;
  const auto columns = zeros<std::int32_t>(device_, 203, kTop);
  device_.rank_columns(lend(device_, rows), precedence.data(), columns, zeros(device_, 203, kTop));
  const Matrix dense = to_dense(rows);
  std::vector<std::int32_t> order = precedence;
  for (Index i = 0; i < 203; ++i) {
    std::ranges::sort(order, std::greater(),
                      [&](int j) { return std::pair(dense(i, j), precedence[j]); });
    ASSERT_TRUE(std::equal(columns[i], columns[i] + kTop, order.begin())) << i;
  }
}

TEST_F(Kernels, RanksBreakTiesByPrecedenceAndPadShortRows) {
  const SparseRows rows{4, {0, 4, 5}, {0, 1, 2, 3, 2}, {1, 5, 1, 1, 2}};
  const std::vector<std::int32_t> precedence{1, 0, 3, 2};
  const auto columns = zeros<std::int32_t>(device_, 2, 3);
  const auto weights = zeros(device_, 2, 3);
  device_.rank_columns(lend(device_, rows), precedence.data(), columns, weights);
  EXPECT_EQ(download(device_, columns).values, (std::vector{1, 2, 3, 2, 0, 0}));
  EXPECT_EQ(download(device_, weights).values, (std::vector<float>{3, 2, 1, 3, 0, 0}));
}

TEST_F(Kernels, DropoutKeepsTheMeanAndDropsItsShare) {
  std::vector<Key> keys(500);
  std::iota(keys.begin(), keys.end(), 0);
  const auto x = upload(device_, Matrix(500, 40, 1.F));
  device_.run(500, kernel::Activate{x, 0.2F, keys.data(), 1});
  const std::vector<float> values = download(device_, x).values;
  EXPECT_NEAR(std::ranges::count(values, 0.F) / 20000.0, 0.2, 0.01);
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / 20000, 1, 0.015);
}

TEST(LinearAlgebra, CrossProductsSumOverRanks) {
  const SparseRows a = random_sparse(700, 9, 0.4F, 8);
  const Matrix b = random_matrix(700, 5, 9);
  const Matrix expected = naive_product(transpose(to_dense(a)), b);
  const SparseRows my_a = testing::rows_of(a, world().share(700));
  const Matrix my_b = testing::rows_of(b, world().share(700));
  EXPECT_EQ(convert<float>(cross_product(world(), transpose(my_a), my_b)), expected);
  EXPECT_EQ(convert<float>(cross_product(world(), to_dense(my_a), my_b)), expected);
}

TEST(LinearAlgebra, EigenvectorsAndSolvesSatisfyTheirEquations) {
  const Matrix tall = random_matrix(30, 6, 10);
  const Matrix a = naive_product(transpose(tall), tall);
  const Eigensystem system = symmetric_eigen(convert<double>(a));
  EXPECT_TRUE(std::ranges::is_sorted(system.values, std::greater()));
  Matrix scaled = convert<float>(system.vectors);
  for (Index i = 0; i < 36; ++i) scaled.values[i] *= system.values[i % 6];
  EXPECT_TRUE(near(naive_product(a, convert<float>(system.vectors)), scaled));
  const Matrix b = random_matrix(6, 2, 11);
  EXPECT_TRUE(near(solve_positive(a, b), testing::naive_solve(a, b)));
}

}  // namespace
}  // namespace priorgraph::compute
