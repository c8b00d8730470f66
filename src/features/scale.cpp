#include "priorgraph/features/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

using compute::SparseRows;

constexpr std::array kNames{"counts", "tpm", "log", "log2", "log10", "scaled"};
constexpr std::array kCandidates{Scale::tpm, Scale::log, Scale::log2, Scale::log10};
// The base-2 log of 30 million.
constexpr float kLargestLog = 25;

double undone(double value, Scale scale) {
  return scale == Scale::tpm ? value : std::expm1(value * log_of_base(scale));
}

double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * (values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

/// What cells would add up to, if their values were on one scale.
struct Totals {
  double median = 0;
  /// The range of the middle 80 % of the cells, as a log ratio.
  double spread = 0;
};

Totals totals_on(const SparseRows& sample, Scale scale) {
  std::vector<double> totals;
  for (Index cell = 0; cell < sample.rows(); ++cell) {
    double total = 0;
    for (const float value : sample.row_values(cell)) total += undone(value, scale);
    if (total > 0) totals.push_back(total);
  }
  return {quantile(totals, 0.5), std::log(quantile(totals, 0.9) / quantile(totals, 0.1))};
}

/// Each cell's few smallest distinct values. If they came from counts, they stand for 1, 2, 3, ...
std::vector<std::vector<float>> smallest_values(const SparseRows& sample) {
  constexpr std::size_t kKept = 5;
  std::vector<std::vector<float>> cells;
  for (Index cell = 0; cell < sample.rows(); ++cell) {
    std::vector<float> smallest;
    for (const float value : sample.row_values(cell)) {
      if (value <= 0 || (smallest.size() == kKept && value >= smallest.back())) continue;
      const auto at = std::ranges::lower_bound(smallest, value);
      if (at == smallest.end() || *at != value) smallest.insert(at, value);
      smallest.resize(std::min(smallest.size(), kKept));
    }
    if (smallest.size() >= 3) cells.push_back(std::move(smallest));
  }
  return cells;
}

/// How far a typical cell's smallest values are from whole multiples of its least; 0.25 by chance.
double distance_from_counts(const std::vector<std::vector<float>>& cells, Scale scale) {
  std::vector<double> distances;
  for (const std::vector<float>& values : cells) {
    double sum = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
      const double multiple = undone(values[i], scale) / undone(values[0], scale);
      sum += std::min(0.5, std::abs(multiple - std::max<double>(i + 1, std::round(multiple))));
    }
    distances.push_back(sum / (values.size() - 1));
  }
  return distances.empty() ? 0.25 : quantile(distances, 0.5);
}

/// How far small values are from whole hundredths, as which RSEM and others write TPM; 0.25 by
/// chance.
double distance_from_hundredths(const SparseRows& sample, Scale scale) {
  // Logs too may have been rounded to hundredths, so that says nothing for linear values.
  if (scale == Scale::tpm) return 0.25;
  std::vector<double> distances;
  for (const float value : sample.values) {
    if (value <= 0 || value > 1 || distances.size() > 2000) continue;
    const double hundredths = 100 * undone(value, scale);
    distances.push_back(std::abs(hundredths - std::round(hundredths)));
  }
  return distances.size() < 50 ? 0.25 : quantile(distances, 0.8);
}

/// The candidate whose misfit is within `tolerance` and well below all others.
std::optional<std::size_t> clear_winner(std::array<double, kCandidates.size()> misfits,
                                        double tolerance) {
  constexpr double kRoundingNoise = 1e-5;
  const std::size_t best = std::ranges::min_element(misfits) - misfits.begin();
  std::ranges::sort(misfits);
  if (misfits[0] > tolerance || misfits[1] < 3 * misfits[0] + kRoundingNoise) return std::nullopt;
  return best;
}

/// Scaling without centring leaves no negative value, but gives rare and common genes a variance of
/// 1 alike. On any other scale, the common ones vary several times as much.
bool has_unit_variances(const SparseRows& sample) {
  constexpr std::size_t kFewestGenes = 20;
  if (sample.rows() < 50) return false;
  const SparseRows by_gene = compute::transpose(sample);
  std::vector<double> of_rare;
  std::vector<double> of_common;
  for (Index gene = 0; gene < by_gene.rows(); ++gene) {
    double share = 0, mean = 0, square = 0;
    for (const double value : by_gene.row_values(gene)) {
      share += value > 0 ? 1.0 / sample.rows() : 0;
      mean += value / sample.rows();
      square += value * value / sample.rows();
    }
    if (share > 0.25) of_common.push_back(square - mean * mean);
    if (share > 0.04 && share < 0.12) of_rare.push_back(square - mean * mean);
  }
  if (std::min(of_rare.size(), of_common.size()) < kFewestGenes) return false;
  const auto is_about_one = [](const std::vector<double>& variances, double factor) {
    return quantile(variances, 0.25) > 1 / factor && quantile(variances, 0.75) < factor;
  };
  return is_about_one(of_common, 1.3) && is_about_one(of_rare, 1.8);
}

DetectedScale detect_among_small_values(const SparseRows& sample, float largest) {
  const auto smallest = smallest_values(sample);
  std::array<Totals, kCandidates.size()> totals;
  std::array<double, kCandidates.size()> distances{};
  for (std::size_t i = 0; i < kCandidates.size(); ++i)
    distances[i] = distance_from_counts(smallest, kCandidates[i]);
  // This test comes first, as it still holds after genes were cut.
  if (const auto best = clear_winner(distances, 0.06)) {
    return {kCandidates[*best], false, "each cell's smallest values then stand for whole counts"};
  }

  std::array<double, kCandidates.size()> spreads{};
  std::array<double, kCandidates.size()> from_round_total{};
  for (std::size_t i = 0; i < kCandidates.size(); ++i) {
    totals[i] = totals_on(sample, kCandidates[i]);
    spreads[i] = totals[i].spread;
    const double digits = std::log10(totals[i].median);
    from_round_total[i] = std::abs(digits - std::round(digits)) + spreads[i];
  }
  auto best = clear_winner(spreads, 0.05);
  if (!best) best = clear_winner(from_round_total, 0.002);
  if (best) {
    return {kCandidates[*best], false,
            fmt::format("cells then add up to {:.0f}", totals[*best].median)};
  }

  std::ranges::transform(kCandidates, distances.begin(),
                         [&](Scale scale) { return distance_from_hundredths(sample, scale); });
  if (best = clear_winner(distances, 0.03); best) {
    return {kCandidates[*best], false, "small values then stand for whole hundredths"};
  }

  // Nobody normalises to more than a million.
  const Totals& natural = totals[1];
  if (natural.median > 1.1e6 || largest > std::log(1.1e6)) {
    return {Scale::log2, true, "as natural logs, cells would add up to over a million"};
  }
  if (totals[2].spread < 0.35 * natural.spread) {
    return {Scale::log2, true, "cells then add up to much more even totals"};
  }
  return {Scale::log, true, fmt::format("the values are fractional and at most {:.3g}", largest)};
}

}  // namespace

std::string scale_name(Scale scale) { return kNames[static_cast<std::size_t>(scale)]; }

Scale parse_scale(const std::string& name) {
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    throw InputError("unknown scale " + io::in_quotes(name) +
                     "; use counts, tpm, log, log2, log10 or scaled");
  }
  return static_cast<Scale>(found - kNames.begin());
}

double log_of_base(Scale scale) {
  if (scale == Scale::log) return 1;
  if (scale == Scale::log2) return std::numbers::ln2;
  return scale == Scale::log10 ? std::numbers::ln10 : 0;
}

DetectedScale detect_scale(const SparseRows& sample) {
  if (sample.values.empty()) return {Scale::counts, false, "the sampled cells are empty"};
  if (std::ranges::all_of(sample.values, [](float value) { return value == std::rint(value); })) {
    return {Scale::counts, false, "the values are whole numbers"};
  }
  const auto [least, largest] = std::ranges::minmax(sample.values);
  if (least < 0) return {Scale::scaled, false, fmt::format("values go down to {:.3g}", least)};
  if (has_unit_variances(sample))
    return {Scale::scaled, false, "rare and common genes alike have a variance of about 1"};
  if (largest > kLargestLog) {
    return {Scale::tpm, false, fmt::format("the values are fractional and reach {:.0f}", largest)};
  }
  return detect_among_small_values(sample, largest);
}

}  // namespace priorgraph::features
