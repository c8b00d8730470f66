#include "priorgraph/drug/response_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <boost/math/special_functions/erf.hpp>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::drug {
namespace {

using compute::Matrix;

// The grid of scores runs from -5 to 5.
constexpr Index kKnots = 81;
constexpr float kStep = 0.125F;

float score_at(Index knot) { return kStep * (knot - (kKnots - 1) / 2.F); }

float interpolate(std::span<const float> values, float position) {
  const auto last = static_cast<float>(values.size() - 1);
  const float inside = std::clamp(position, 0.F, last);
  const auto below = static_cast<std::size_t>(inside);
  const float rise = values[std::min(below + 1, values.size() - 1)] - values[below];
  return values[below] + rise * (inside - below);
}

float at_score(std::span<const float> knots, float score) {
  return interpolate(knots, (score - score_at(0)) / kStep);
}

float normal_quantile(double share) {
  using NoPromotion = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return std::numbers::sqrt2 * boost::math::erf_inv(2 * share - 1, NoPromotion());
}

// Past the measured range, the quantiles go on as those of a normal distribution would.
void write_quantiles(const std::vector<float>& values, std::span<float> knots) {
  const double mean = compute::measured_mean(values);
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const double count = values.size();
  const float farthest = normal_quantile(count / (count + 1));
  for (Index knot = 0; knot < kKnots; ++knot) {
    const float score = score_at(knot);
    const double rank = (count + 1) * std::erfc(-score / std::numbers::sqrt2) / 2;
    knots[knot] = interpolate(values, rank - 1) +
                  std::sqrt(squares / count) * (score - std::clamp(score, -farthest, farthest));
  }
}

void write_expected(std::span<const float> quantiles, float error, std::span<float> expected) {
  std::vector<double> sums(kKnots);
  std::vector<double> totals(kKnots);
  const auto reach = static_cast<Index>(4 * error / kStep);
  for (Index apart = -reach; apart <= reach; ++apart) {
    const double density = std::exp(-0.5 * std::pow(apart * kStep / error, 2));
    for (Index knot = std::max<Index>(0, -apart); knot < std::min(kKnots, kKnots - apart); ++knot) {
      sums[knot] += density * quantiles[knot + apart];
      totals[knot] += density;
    }
  }
  std::ranges::transform(sums, totals, expected.begin(), std::divides());
}

}  // namespace

Estimate ResponseScale::estimate(Index drug, float score) const {
  if (std::isnan(score) || std::isnan(errors[drug])) return {NAN, NAN, NAN};
  static const float reach = normal_quantile((1 + kCoverage) / 2);
  const float predicted = at_score(expected.row(drug), score);
  return {predicted,
          std::min(predicted, at_score(quantiles.row(drug), score - reach * errors[drug])),
          std::max(predicted, at_score(quantiles.row(drug), score + reach * errors[drug]))};
}

Matrix normal_scores(const Matrix& responses) {
  Matrix scores = transpose(responses);
  parallel::for_each(scores.rows, [&](Index drug) {
    const std::vector<float> ranks = compute::mid_ranks(scores.row(drug));
    const std::vector<Index> measured = compute::measured_positions(ranks);
    for (const Index i : measured)
      scores(drug, i) = normal_quantile(ranks[i] / (measured.size() + 1.0));
  });
  return transpose(scores);
}

ResponseScale fit_response_scale(const Matrix& responses, const Matrix& scores,
                                 const Matrix& held_out) {
  const Matrix by_drug = transpose(responses);
  ResponseScale scale{Matrix(by_drug.rows, kKnots), Matrix(by_drug.rows, kKnots),
                      std::vector<float>(by_drug.rows, NAN)};
  parallel::for_each(by_drug.rows, [&](Index drug) {
    const std::vector<Index> measured = compute::measured_positions(by_drug.row(drug));
    if (measured.empty()) return;
    double unexplained = 1e-6;
    double total = 1e-6;
    for (const Index i : measured) {
      unexplained += std::pow(scores(i, drug) - held_out(i, drug), 2);
      total += std::pow(scores(i, drug), 2);
    }
    // As a ratio, since the scores of few samples vary less than a new sample's will.
    scale.errors[drug] = std::sqrt(std::min(unexplained / total, 1.2));
    write_quantiles(compute::sorted_measured(by_drug.row(drug)), scale.quantiles.row(drug));
    const auto expected = scale.expected.row(drug);
    write_expected(scale.quantiles.row(drug), scale.errors[drug], expected);
    double bias = 0;
    for (const Index i : measured) bias += at_score(expected, held_out(i, drug)) - by_drug(drug, i);
    for (float& value : expected) value -= bias / measured.size();
  });
  return scale;
}

}  // namespace priorgraph::drug
