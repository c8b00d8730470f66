#include "priorgraph/evaluate/stress.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/compute/rows.hpp"
#include "support/numbers.hpp"

namespace priorgraph::evaluate {
namespace {

using compute::Matrix;

constexpr Index kCells = 50;
constexpr Index kGenes = 40;

std::vector<Index> first_numbers(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Every value is positive.
features::Cells full_cells() {
  return features::Cells::in_memory(testing::random_sparse(kCells, kGenes, 1, 1),
                                    std::vector<std::string>(kGenes), first_numbers(kCells));
}

Matrix values_of(const features::Cells& cells) {
  compute::SparseRows all{.columns = kGenes};
  cells.for_each_block([&](Index, const auto& block) {
    all.append_rows(block, {0, block.rows()});
  });
  return compute::to_dense(all);
}

TEST(WithZeros, ZeroesTheSameGenesInEveryCellOrValuesAtRandom) {
  const Matrix by_gene = values_of(with_zeros(full_cells(), {0.3, "genes"}, 2));
  const Matrix by_value = values_of(with_zeros(full_cells(), {0.3, "values"}, 2));
  const auto genes_with_zeros = [](const Matrix& values, Index zeros) {
    const Matrix genes = compute::transpose(values);
    return std::ranges::count_if(first_numbers(kGenes), [&](Index gene) {
      return std::ranges::count(genes.row(gene), 0) == zeros;
    });
  };
  EXPECT_EQ(genes_with_zeros(by_gene, kCells), 12);
  EXPECT_EQ(genes_with_zeros(by_gene, 0), 28);
  EXPECT_EQ(genes_with_zeros(by_value, kCells) + genes_with_zeros(by_value, 0), 0);
  EXPECT_NEAR(std::ranges::count(by_value.values, 0), 0.3 * kCells * kGenes, 80);
  EXPECT_NE(values_of(with_zeros(full_cells(), {0.3, "genes"}, 3)), by_gene);
}

TEST(WithZeros, NormalisesWhatIsLeftAndTreatsACellAlikeInAnySubset) {
  const Matrix before = values_of(full_cells());
  for (const char* unit : {"genes", "values"}) {
    const features::Cells zeroed = with_zeros(full_cells(), {0.5, unit}, 4);
    const Matrix after = values_of(zeroed);
    Matrix expected(kCells, kGenes);
    for (Index i = 0; i < kCells; ++i) {
      for (Index j = 0; j < kGenes; ++j) {
        expected(i, j) = after(i, j) > 0 ? std::expm1(before(i, j)) : 0;
      }
      const double total = std::accumulate(expected.row(i).begin(), expected.row(i).end(), 0.0);
      for (float& value : expected.row(i)) value = std::log1p(1e4 * value / total);
    }
    EXPECT_TRUE(testing::near(after, expected));
    const std::vector<Index> some{3, 17, 40};
    EXPECT_TRUE(testing::near(values_of(zeroed.subset(some)), compute::select_rows(after, some)));
  }
}

TEST(Unbalanced, ThinsSmallerTypesMoreAndLosesNone) {
  std::vector<std::int32_t> labels;
  for (const auto& [type, cells] : {std::pair{0, 40}, {3, 60}, {1, 32}}) {
    labels.insert(labels.end(), cells, type);
  }
  const std::vector<Index> rows = first_numbers(std::ssize(labels));
  const auto sizes = [&](double imbalance) {
    const std::vector<Index> kept = unbalanced(rows, labels, 4, imbalance, 1);
    EXPECT_TRUE(std::ranges::includes(rows, kept));
    std::vector<int> counts(4);
    for (const Index row : kept) ++counts[labels[row]];
    return counts;
  };
  EXPECT_EQ(sizes(1), (std::vector{40, 32, 0, 60}));
  EXPECT_EQ(sizes(16), (std::vector{10, 2, 0, 60}));
  EXPECT_EQ(sizes(1e6), (std::vector{1, 1, 0, 60}));
}

}  // namespace
}  // namespace priorgraph::evaluate
