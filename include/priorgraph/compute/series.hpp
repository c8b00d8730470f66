#pragma once

#include <cstring>

#include "priorgraph/compute/view.hpp"

/// The C library's vector functions round differently from its scalar ones, and CUDA's from both,
/// so a value would depend on where it was worked out. Compiled without fused operations, these
/// series give the same bits everywhere.
namespace priorgraph::compute {

/// Positive floats order like their bits.
PRIORGRAPH_INLINE std::int32_t bits_of(float value) {
  std::int32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

PRIORGRAPH_INLINE float from_bits(std::int32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

constexpr float kLog2 = 0.69314718F;
constexpr int kMantissaBits = 23;

/// log(1 + x), for a positive x.
PRIORGRAPH_INLINE float series_log1p(float x) {
  constexpr std::int32_t kRootHalfBits = 0x3f3504f3;
  const float sum = 1 + x;
  // sum = mantissa * 2^exponent, with the mantissa within a factor of root 2 of 1.
  const std::int32_t exponent = (bits_of(sum) - kRootHalfBits) >> kMantissaBits;
  const float mantissa = from_bits(bits_of(sum) - (exponent << kMantissaBits));
  const float s = (mantissa - 1) / (mantissa + 1);
  const float q = s * s;
  const float log_mantissa =
      s * (2 + q * (2.F / 3 + q * (2.F / 5 + q * (2.F / 7 + q * (2.F / 9)))));
  const float lost_in_sum = (x - (sum - 1)) / sum;
  return static_cast<float>(exponent) * kLog2 + (log_mantissa + lost_in_sum);
}

/// exp(x) - 1, for x from 0 to 80.
PRIORGRAPH_INLINE float series_expm1(float x) {
  constexpr float kLog2High = 0.693359375F;
  constexpr float kLog2Low = -2.12194440e-4F;
  const auto exponent = static_cast<std::int32_t>(x * (1 / kLog2) + 0.5F);  // NOLINT: not negative
  const float r =
      x - static_cast<float>(exponent) * kLog2High - static_cast<float>(exponent) * kLog2Low;
  const float tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
  const float expm1_r = r + r * r * (0.5F + r * (1.F / 6 + r * tail));
  const float power = from_bits((exponent + 127) << kMantissaBits);
  return power * expm1_r + (power - 1);
}

/// What takes a cell of this total to 10,000.
PRIORGRAPH_INLINE float size_factor(double total) {
  return static_cast<float>(1e4 / (total > 1e-30 ? total : 1e-30));
}

/// log(1 + counts per 10,000), and never zero.
PRIORGRAPH_INLINE float log_normalised(float count, float size_factor) {
  return series_log1p(count * size_factor + 1e-30F);
}

}  // namespace priorgraph::compute
