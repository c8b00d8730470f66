#include "priorgraph/learn/gap_fill.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::learn {
namespace {

using compute::Matrix;

// Correlations are shrunk, since there are often nearly as many columns as rows.
Matrix inverse_correlation(compute::Device& device, const Matrix& values) {
  constexpr float kKept = 0.8F;
  const Matrix products = multiply(device, values, values, {.transpose_a = true});
  Matrix correlation = products;
  for (Index i = 0; i < products.rows; ++i) {
    for (Index j = 0; j < products.rows; ++j) {
      correlation(i, j) *= kKept / std::sqrt(products(i, i) * products(j, j) + 1e-12F);
    }
    correlation(i, i) = 1;
  }
  return compute::inverse_positive(std::move(correlation));
}

}  // namespace

Matrix fill_gaps(compute::Device& device, const Matrix& values) {
  // The first round's correlations count gaps as zeros; more than two rounds gain nothing.
  constexpr int kRounds = 2;
  const auto is_gap = [](float value) { return std::isnan(value); };
  Matrix known = values;
  std::ranges::replace_if(known.values, is_gap, 0.F);
  Matrix filled = known;
  for (int round = 0; round < kRounds; ++round) {
    const Matrix precision = inverse_correlation(device, filled);
    const Matrix pull = multiply(device, known, precision, {.scale = -1});
    parallel::for_each(values.rows, [&](Index row) {
      std::vector<Index> gaps;
      for (Index j = 0; j < values.columns; ++j) {
        if (is_gap(values(row, j))) gaps.push_back(j);
      }
      if (gaps.empty()) return;
      const Matrix expected =
          compute::solve_positive(select_block(precision, gaps, gaps),
                                  transpose(select_block(pull, std::array{row}, gaps)));
      for (std::size_t j = 0; j < gaps.size(); ++j) filled(row, gaps[j]) = expected.values[j];
    });
  }
  return filled;
}

}  // namespace priorgraph::learn
