#include "priorgraph/learn/ridge.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::learn {
namespace {

using compute::Matrix;

// In units of the number of features.
constexpr std::array kPenalties{0.03F, 0.1F, 0.3F, 1.F, 2.F, 4.F, 10.F, 100.F};

/// With H the inverse of the system among a response's measured rows: H y, H 1, and its diagonal.
struct Solved {
  Matrix products;
  std::vector<float> diagonal;
};

Solved from_inverse(const Matrix& inverse, std::span<const Index> rows, std::span<const float> y) {
  Solved solved{Matrix(2, std::ssize(rows))};
  for (Index i = 0; i < std::ssize(rows); ++i) {
    solved.diagonal.push_back(inverse(rows[i], rows[i]));
    for (Index j = 0; j < std::ssize(rows); ++j) {
      solved.products(0, j) += y[i] * inverse(rows[i], rows[j]);
      solved.products(1, j) += inverse(rows[i], rows[j]);
    }
  }
  return solved;
}

bool has_few_gaps(Index measured, Index rows) { return 2 * measured >= rows; }

// With few gaps it is far cheaper to correct the inverse of the whole system, by the Schur
// complement of the gaps, than to invert what is left.
Solved solve_among(const Matrix& system, const Matrix& inverse, std::span<const Index> measured,
                   std::span<const float> y) {
  std::vector<Index> all(system.rows);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Index> gaps;
  std::ranges::set_difference(all, measured, std::back_inserter(gaps));
  if (!has_few_gaps(std::ssize(measured), system.rows)) {
    return from_inverse(compute::inverse_positive(select_block(system, measured, measured)),
                        std::span(all).first(measured.size()), y);
  }
  Solved solved = from_inverse(inverse, measured, y);
  if (gaps.empty()) return solved;
  const Matrix across = select_block(inverse, gaps, measured);
  const Matrix through = compute::solve_positive(select_block(inverse, gaps, gaps), across);
  for (Index gap = 0; gap < across.rows; ++gap) {
    const auto row = across.row(gap);
    const float along_y = std::transform_reduce(row.begin(), row.end(), y.begin(), 0.F);
    const float along_ones = std::reduce(row.begin(), row.end());
    for (Index i = 0; i < across.columns; ++i) {
      solved.products(0, i) -= through(gap, i) * along_y;
      solved.products(1, i) -= through(gap, i) * along_ones;
      solved.diagonal[i] -= through(gap, i) * row[i];
    }
  }
  return solved;
}

/// The best fit so far of one response.
struct Fit {
  double error = std::numeric_limits<double>::infinity();
  float intercept = NAN;
  std::vector<float> coefficients;
  std::vector<float> left_out;
};

Fit fit_response(const Matrix& system, const Matrix& inverse, std::span<const float> values) {
  const std::vector<Index> measured = compute::measured_positions(values);
  const auto mean = static_cast<float>(compute::measured_mean(values));
  Fit fit{0, mean, std::vector<float>(values.size()), std::vector<float>(values.size(), NAN)};
  if (measured.size() < 2) return fit;
  std::vector<float> y(measured.size());
  std::ranges::transform(measured, y.begin(), [&](Index row) { return values[row] - mean; });
  const Solved solved = solve_among(system, inverse, measured, y);
  const auto of_y = solved.products.row(0);
  const auto of_ones = solved.products.row(1);
  const double total = std::reduce(of_ones.begin(), of_ones.end(), 0.0);
  const double shift = std::reduce(of_y.begin(), of_y.end(), 0.0) / total;
  fit.intercept += shift;
  for (std::size_t i = 0; i < measured.size(); ++i) {
    const double coefficient = of_y[i] - shift * of_ones[i];
    const double residual = coefficient / (solved.diagonal[i] - of_ones[i] * of_ones[i] / total);
    fit.coefficients[measured[i]] = coefficient;
    fit.left_out[measured[i]] = values[measured[i]] - residual;
    fit.error += residual * residual;
  }
  return fit;
}

}  // namespace

RidgePredictions ridge_regression(compute::Device& device, const Matrix& features,
                                  const Matrix& responses, const Matrix& queries) {
  const Matrix by_response = transpose(responses);
  const Matrix products = gram(device, features);
  bool needs_inverse = false;
  for (Index response = 0; response < responses.columns; ++response) {
    needs_inverse |= has_few_gaps(
        std::ssize(compute::measured_positions(by_response.row(response))), features.rows);
  }
  std::vector<Fit> best(responses.columns);
  for (const float penalty : kPenalties) {
    Matrix system = products;
    for (Index i = 0; i < system.rows; ++i) system(i, i) += penalty * features.columns;
    const Matrix inverse = needs_inverse ? compute::inverse_positive(system) : Matrix();
    parallel::for_each(responses.columns, [&](Index response) {
      Fit fit = fit_response(system, inverse, by_response.row(response));
      if (!(fit.error >= best[response].error)) best[response] = std::move(fit);
    });
  }
  Matrix coefficients(responses.columns, features.rows);
  Matrix left_out = coefficients;
  std::vector<float> negated_intercepts(responses.columns);
  for (Index response = 0; response < responses.columns; ++response) {
    std::ranges::copy(best[response].coefficients, coefficients.row(response).begin());
    std::ranges::copy(best[response].left_out, left_out.row(response).begin());
    negated_intercepts[response] = -best[response].intercept;
  }
  Matrix predicted = multiply(device, multiply(device, queries, features, {.transpose_b = true}),
                              coefficients, {.transpose_b = true});
  compute::subtract_from_rows(predicted, negated_intercepts);
  return {std::move(predicted), transpose(left_out)};
}

}  // namespace priorgraph::learn
