#include "priorgraph/evaluate/regression_metrics.hpp"

#include <array>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::evaluate {
namespace {

using compute::Matrix;

Matrix difference(Matrix a, const Matrix& b) {
  compute::add_scaled(a, b, -1);
  return a;
}

std::vector<Agreement> by_row(const Matrix& measured, const Matrix& predicted,
                              const Matrix& errors) {
  constexpr Index kFewestPairs = 10;
  std::vector<Agreement> rows(measured.rows);
  parallel::for_each(measured.rows, [&](Index i) {
    Agreement& row = rows[i];
    double squares = 0;
    for (const Index j : compute::measured_positions(errors.row(i))) {
      squares += static_cast<double>(errors(i, j)) * errors(i, j);
      ++row.pairs;
    }
    if (row.pairs > 0) row.rmse = std::sqrt(squares / row.pairs);
    if (row.pairs < kFewestPairs) return;
    row.spearman = compute::spearman(measured.row(i), predicted.row(i));
    row.pearson = compute::pearson(measured.row(i), predicted.row(i));
  });
  return rows;
}

double mean_of(const std::vector<Agreement>& rows, double Agreement::*figure) {
  std::vector<float> values(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows[i].*figure;
  return compute::measured_mean(values);
}

double pooled_rmse(const std::vector<Agreement>& rows) {
  double squares = 0;
  double pairs = 0;
  for (const Agreement& row : rows) {
    if (row.pairs > 0) squares += row.pairs * row.rmse * row.rmse;
    pairs += row.pairs;
  }
  return std::sqrt(squares / pairs);
}

}  // namespace

RegressionMetrics score_responses(const Matrix& measured, const Matrix& predicted,
                                  const Matrix& training_means,
                                  std::span<const double> thresholds) {
  const Matrix errors = difference(predicted, measured);
  const Matrix centred = difference(predicted, training_means);
  const std::vector<Agreement> samples = by_row(measured, predicted, errors);
  const std::vector<Agreement> drugs =
      by_row(transpose(measured), transpose(centred), transpose(errors));

  // Pairs that neither side, one side and both sides call sensitive.
  std::array<double, 3> calls{};
  for (Index i = 0; i < errors.rows; ++i) {
    for (Index j = 0; j < errors.columns; ++j) {
      if (std::isnan(errors(i, j) + thresholds[j])) continue;
      ++calls[(measured(i, j) < thresholds[j] ? 1 : 0) + (predicted(i, j) < thresholds[j] ? 1 : 0)];
    }
  }
  return {.line_spearman = mean_of(samples, &Agreement::spearman),
          .line_pearson = mean_of(samples, &Agreement::pearson),
          .line_spearman_centred = mean_of(
              by_row(difference(measured, training_means), centred, errors), &Agreement::spearman),
          .drug_spearman = mean_of(drugs, &Agreement::spearman),
          .drug_pearson = mean_of(drugs, &Agreement::pearson),
          .rmse = pooled_rmse(drugs),
          .call_accuracy = (calls[0] + calls[2]) / (calls[0] + calls[1] + calls[2]),
          .call_f1 = 2 * calls[2] / (2 * calls[2] + calls[1]),
          .samples = samples,
          .drugs = drugs};
}

double coverage(const Matrix& measured, const Matrix& low, const Matrix& high) {
  double inside = 0;
  double pairs = 0;
  for (std::size_t i = 0; i < measured.values.size(); ++i) {
    if (std::isnan(measured.values[i] + low.values[i])) continue;
    inside += low.values[i] <= measured.values[i] && measured.values[i] <= high.values[i] ? 1 : 0;
    ++pairs;
  }
  return inside / pairs;
}

}  // namespace priorgraph::evaluate
