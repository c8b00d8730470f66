#include "priorgraph/compute/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace priorgraph::compute {
namespace {

std::array<std::vector<float>, 2> complete_pairs(std::span<const float> a,
                                                 std::span<const float> b) {
  std::array<std::vector<float>, 2> kept;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i]) || std::isnan(b[i])) continue;
    kept[0].push_back(a[i]);
    kept[1].push_back(b[i]);
  }
  return kept;
}

}  // namespace

std::vector<Index> measured_positions(std::span<const float> values) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!std::isnan(values[i])) positions.push_back(i);
  }
  return positions;
}

std::vector<float> mid_ranks(std::span<const float> values) {
  std::vector<Index> order = measured_positions(values);
  std::ranges::sort(order, {}, [&](Index i) { return values[i]; });
  std::vector<float> ranks(values.size(), NAN);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && values[order[end]] == values[order[first]]) ++end;
    for (std::size_t at = first; at < end; ++at) ranks[order[at]] = (first + end + 1) / 2.F;
  }
  return ranks;
}

double pearson(std::span<const float> a, std::span<const float> b) {
  const auto [x, y] = complete_pairs(a, b);
  const double x_mean = measured_mean(x);
  const double y_mean = measured_mean(y);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    xx += (x[i] - x_mean) * (x[i] - x_mean);
    xy += (x[i] - x_mean) * (y[i] - y_mean);
    yy += (y[i] - y_mean) * (y[i] - y_mean);
  }
  return xx > 0 && yy > 0 ? xy / std::sqrt(xx * yy) : NAN;
}

double spearman(std::span<const float> a, std::span<const float> b) {
  const auto [x, y] = complete_pairs(a, b);
  return pearson(mid_ranks(x), mid_ranks(y));
}

double measured_mean(std::span<const float> values) {
  double sum = 0;
  Index count = 0;
  for (const float value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

}  // namespace priorgraph::compute
