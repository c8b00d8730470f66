#include "cpu/fixed_point.hpp"

#include <algorithm>
#include <cmath>

#include "priorgraph/compute/series.hpp"

namespace priorgraph::compute::cpu {

FixedPoint::FixedPoint(In points, std::span<const int> segments)
    : points_(points), segments_(segments) {
  std::vector<float> longest(segments.size() - 1, 1e-30F);
  for (Index i = 0; i < points.rows; ++i) {
    for (std::size_t s = 0; s < longest.size(); ++s) {
      float squares = 0;
#pragma omp simd reduction(+ : squares)
      for (int j = segments[s]; j < segments[s + 1]; ++j) squares += points[i][j] * points[i][j];
      longest[s] = std::max(longest[s], squares);
    }
  }
  for (std::size_t s = 0; s < longest.size(); ++s) {
    // The margin keeps lengths of 1 and of a half, give or take rounding, clear of a step.
    units_.push_back(std::ldexp(1.F, std::ilogb(1.01F * std::sqrt(longest[s])) + 1 - 15));
    first_pairs_.push_back(width() + (segments[s + 1] - segments[s] + 1) / 2);
  }
}

void FixedPoint::write(Index row, std::int32_t* pairs, Index step) const {
  for (std::size_t s = 0; s < units_.size(); ++s) {
    const float scale = 1 / units_[s];
    // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
    const auto rounded = [&](int j) -> std::uint32_t {
      return j < segments_[s + 1] ? bits_of(points_[row][j] * scale + 0x1.8p23F) & 0xffff : 0;
    };
    for (int j = segments_[s]; j < segments_[s + 1]; j += 2, pairs += step)
      *pairs = static_cast<std::int32_t>(rounded(j) | rounded(j + 1) << 16);
  }
}

}  // namespace priorgraph::compute::cpu
