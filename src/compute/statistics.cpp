#include "priorgraph/compute/statistics.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

#include "priorgraph/compute/vectorised.hpp"

namespace priorgraph::compute {
namespace {

thread_local const hwy::Sorter sorter;

constexpr std::size_t kFewKeys = 128;

// Puts each key after as many as are below it. For few keys, that takes less time than the system
// call with which the sorter draws a seed.
PRIORGRAPH_VECTORISED void sort_by_counting(std::span<std::uint64_t> keys) {
  constexpr std::size_t kWidth = 16;
  std::uint64_t unsorted[kFewKeys];
  const std::size_t count = keys.size();
  std::fill_n(unsorted + (count - 1) / kWidth * kWidth, kWidth, 0);
  std::ranges::copy(keys, unsorted);
  for (std::size_t first = 0; first < count; first += kWidth) {
    std::uint64_t places[kWidth] = {};
    for (std::size_t j = 0; j < count; ++j) {
#pragma omp simd
      for (std::size_t i = 0; i < kWidth; ++i)
        places[i] += unsorted[j] < unsorted[first + i] ? 1 : 0;
    }
    for (std::size_t i = first; i < std::min(count, first + kWidth); ++i)
      keys[places[i - first]] = unsorted[i];
  }
}

std::uint32_t ordered_bits(float value) {
  // Adding zero turns -0 into 0.
  const auto bits = std::bit_cast<std::uint32_t>(value + 0.F);
  return value < 0 ? ~bits : bits | 0x80000000U;
}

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

void sort_keys(std::span<std::uint64_t> keys) {
  if (keys.size() < 2) return;
  if (keys.size() <= kFewKeys) return sort_by_counting(keys);
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

std::vector<Index> measured_positions(std::span<const float> values) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!std::isnan(values[i])) positions.push_back(i);
  }
  return positions;
}

std::vector<float> mid_ranks(std::span<const float> values) {
  // Each key is a value above its position, so that they sort together as plain integers.
  std::vector<std::uint64_t> keys;
  keys.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) keys.push_back(std::uint64_t{ordered_bits(values[i])} << 32 | i);
  }
  sort_keys(keys);
  std::vector<float> ranks(values.size(), NAN);
  for (std::size_t first = 0, end = 0; first < keys.size(); first = end) {
    while (end < keys.size() && keys[end] >> 32 == keys[first] >> 32) ++end;
    for (std::size_t at = first; at < end; ++at)
      ranks[static_cast<std::uint32_t>(keys[at])] = (first + end + 1) / 2.F;
  }
  return ranks;
}

std::vector<float> sorted_measured(std::span<const float> values) {
  std::vector<float> kept;
  std::ranges::remove_copy_if(values, std::back_inserter(kept),
                              [](float value) { return std::isnan(value); });
  sorter(kept.data(), kept.size(), hwy::SortAscending());
  return kept;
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
