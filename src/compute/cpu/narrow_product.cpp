#include <algorithm>
#include <vector>

#include "cpu/kernels.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/narrow_product.cpp"
#include <hwy/foreach_target.h>
#include "cpu/lanes-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {

constexpr Index kPanel = 2 * kLanes;
constexpr int kRows = kLanes == 16 ? 8 : 6;

// The left factor, read in place either way round.
struct Left {
  const float* data;
  Index row_step;
  Index inner_step;
};

HWY_INLINE void store(hn::Vec<Floats> sum, Product how, float* out, Index count) {
  const Floats tag;
  sum = hn::Mul(sum, hn::Set(tag, how.scale));
  if (count >= kLanes) {
    if (how.keep != 0) sum = hn::MulAdd(hn::Set(tag, how.keep), hn::LoadU(tag, out), sum);
    return hn::StoreU(sum, tag, out);
  }
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN float lanes[kLanes];
  hn::Store(sum, tag, lanes);
  for (Index j = 0; j < count; ++j) {
    out[j] = lanes[j] + (how.keep == 0 ? 0 : how.keep * out[j]);
  }
#else
  const auto within = hn::FirstN(tag, count);
  if (how.keep != 0)
    sum = hn::MulAdd(hn::Set(tag, how.keep), hn::MaskedLoad(within, tag, out), sum);
  hn::BlendedStore(sum, within, tag, out);
#endif
}

// kRows rows of c by kVectors vectors. Rows past the end repeat the last one, and are not stored.
template <int kVectors>
HWY_INLINE void tile(Left a, In panel, Out c, Product how, Index row, Index column) {
  const Floats tag;
  hn::Vec<Floats> sums[kRows * kVectors];
  const float* left[kRows];
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i] = hn::Zero(tag);
    left[i / kVectors] = a.data + std::min(row + i / kVectors, c.rows - 1) * a.row_step;
  }
  for (Index k = 0; k < panel.rows; ++k) {
    HWY_UNROLL(16)
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::MulAdd(hn::Set(tag, left[i / kVectors][k * a.inner_step]),
                           hn::Load(tag, panel.data + k * kPanel + i % kVectors * kLanes), sums[i]);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    const Index first = column + i % kVectors * kLanes;
    if (row + i / kVectors < c.rows)
      store(sums[i], how, c[row + i / kVectors] + first, c.columns - first);
  }
}

// Some columns of b, the right way round and in whole vectors. The rest of the panel stays finite.
HWY_INLINE void pack(In b, bool transpose, Range columns, Out panel) {
  const Floats tag;
  for (Index k = 0; k < panel.rows; ++k) {
    if (transpose) {
      for (Index j = 0; j < columns.size(); ++j) panel[k][j] = b[columns.begin + j][k];
      continue;
    }
    Index j = 0;
    for (; j + kLanes <= columns.size(); j += kLanes)
      hn::Store(hn::LoadU(tag, b[k] + columns.begin + j), tag, panel[k] + j);
    for (; j < columns.size(); ++j) panel[k][j] = b[k][columns.begin + j];
  }
}

HWY_FLATTEN void multiply_tiles(In a, In b, Out c, Product how) {
  struct alignas(kLanes * sizeof(float)) PanelRow {
    float values[kPanel];
  };
  const Index terms = how.transpose_b ? b.columns : b.rows;
  thread_local std::vector<PanelRow> memory;
  memory.assign(terms + 1, {});
  const Out panel{memory[0].values, terms, kPanel, kPanel};
  const Left left{a.data, how.transpose_a ? 1 : a.stride, how.transpose_a ? a.stride : 1};
  for (Index column = 0; column < c.columns; column += kPanel) {
    pack(b, how.transpose_b, {column, std::min(column + kPanel, c.columns)}, panel);
    for (Index row = 0; row < c.rows; row += kRows) {
      if (c.columns - column > kLanes) {
        tile<2>(left, panel, c, how, row, column);
      } else {
        tile<1>(left, panel, c, how, row, column);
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
