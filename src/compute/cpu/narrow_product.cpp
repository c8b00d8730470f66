#include <algorithm>
#include <vector>

#include "cpu/kernels.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/narrow_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
constexpr Index kLanes = hn::MaxLanes(Tag());
constexpr int kRows = kLanes == 16 ? 8 : 6;

// The left factor, read in place either way round.
struct Left {
  const float* data;
  Index row_step;
  Index inner_step;
};

HWY_INLINE void store(hn::Vec<Tag> sum, Product how, float* out, Index count) {
  const Tag tag;
  sum = hn::Mul(sum, hn::Set(tag, how.scale));
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN float lanes[kLanes];
  hn::Store(sum, tag, lanes);
  for (Index j = 0; j < std::min(count, kLanes); ++j) {
    out[j] = lanes[j] + (how.keep == 0 ? 0 : how.keep * out[j]);
  }
#else
  const auto within = hn::FirstN(tag, std::min(count, kLanes));
  if (how.keep != 0)
    sum = hn::MulAdd(hn::Set(tag, how.keep), hn::MaskedLoad(within, tag, out), sum);
  hn::BlendedStore(sum, within, tag, out);
#endif
}

// kRows rows of c by kVectors vectors. Rows past the end repeat the last one, and are not stored.
template <int kVectors>
HWY_INLINE void tile(Left a, In b, Out c, Product how, Index row, Index column) {
  const Tag tag;
  hn::Vec<Tag> sums[kRows * kVectors];
  const float* left[kRows];
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i] = hn::Zero(tag);
    left[i / kVectors] = a.data + std::min(row + i / kVectors, c.rows - 1) * a.row_step;
  }
  for (Index k = 0; k < b.rows; ++k) {
    HWY_UNROLL(16)
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::MulAdd(hn::Set(tag, left[i / kVectors][k * a.inner_step]),
                           hn::LoadU(tag, b[k] + column + i % kVectors * kLanes), sums[i]);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    const Index first = column + i % kVectors * kLanes;
    if (row + i / kVectors < c.rows)
      store(sums[i], how, c[row + i / kVectors] + first, c.columns - first);
  }
}

// b the right way round, with rows that can be read in whole vectors.
In padded(In b, bool transpose, Index columns, std::vector<float>& memory) {
  if (!transpose && columns % kLanes == 0) return b;
  const Index rows = transpose ? b.columns : b.rows;
  const Index stride = (columns + kLanes - 1) / kLanes * kLanes;
  memory.assign(rows * stride, 0.F);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) memory[i * stride + j] = transpose ? b[j][i] : b[i][j];
  }
  return {memory.data(), rows, columns, stride};
}

HWY_FLATTEN void multiply_tiles(In a, In b, Out c, Product how) {
  std::vector<float> memory;
  b = padded(b, how.transpose_b, c.columns, memory);
  const Left left{a.data, how.transpose_a ? 1 : a.stride, how.transpose_a ? a.stride : 1};
  for (Index column = 0; column < c.columns; column += 2 * kLanes) {
    for (Index row = 0; row < c.rows; row += kRows) {
      if (c.columns - column > kLanes) {
        tile<2>(left, b, c, how, row, column);
      } else {
        tile<1>(left, b, c, how, row, column);
      }
    }
  }
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(multiply_tiles);

void multiply_narrow(In a, In b, Out c, Product how) {
  HWY_DYNAMIC_DISPATCH(multiply_tiles)(a, b, c, how);
}

}  // namespace priorgraph::compute::cpu
#endif
