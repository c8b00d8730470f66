#include <algorithm>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sparse_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// kVectors vectors of one output row, held in registers. Narrow strips keep several sums in
// flight, to hide the latency of the multiply-add.
template <int kVectors, class Tag>
HWY_INLINE void strip(Tag tag, const SparseView& a, Index row, In b, Index column, float* out) {
  constexpr int kChains = 4 / kVectors;
  const Index lanes = hn::Lanes(tag);
  hn::Vec<Tag> sums[kChains][kVectors];
  const auto add = [&](int chain, Index at) HWY_ATTR {
    const auto weight = hn::Set(tag, a.values[at]);
    const float* source = b[a.indices[at]] + column;
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      sums[chain][v] = hn::MulAdd(weight, hn::LoadU(tag, source + v * lanes), sums[chain][v]);
    }
  };
  HWY_UNROLL(4)
  for (int i = 0; i < kChains * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(tag);
  Index at = a.offsets[row];
  const Index end = a.offsets[row + 1];
  for (; at + kChains <= end; at += kChains) {
    HWY_UNROLL(4)
    for (int chain = 0; chain < kChains; ++chain) add(chain, at + chain);
  }
  for (; at < end; ++at) add(0, at);
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v) {
    HWY_UNROLL(4)
    for (int chain = 1; chain < kChains; ++chain) sums[0][v] = hn::Add(sums[0][v], sums[chain][v]);
    hn::StoreU(sums[0][v], tag, out + column + v * lanes);
  }
}

template <class Tag>
HWY_INLINE void multiply_with(Tag tag, const SparseView& a, In b, Out c, Range rows) {
  const Index lanes = hn::Lanes(tag);
  for (Index row = rows.begin; row < rows.end; ++row) {
    Index column = 0;
    for (; column + 4 * lanes <= c.columns; column += 4 * lanes) {
      strip<4>(tag, a, row, b, column, c[row]);
    }
    for (; column + 2 * lanes <= c.columns; column += 2 * lanes) {
      strip<2>(tag, a, row, b, column, c[row]);
    }
    // The last strip steps back over columns already done, so that none needs a mask.
    for (; column < c.columns; column += lanes) {
      strip<1>(tag, a, row, b, std::min(column, c.columns - lanes), c[row]);
    }
  }
}

HWY_FLATTEN void multiply_rows(const SparseView& a, In b, Out c, Range rows) {
  const hn::ScalableTag<float> widest;
  if (c.columns >= static_cast<Index>(hn::Lanes(widest)))
    return multiply_with(widest, a, b, c, rows);
  if (c.columns >= 4) return multiply_with(hn::CappedTag<float, 4>(), a, b, c, rows);
  multiply_with(hn::CappedTag<float, 1>(), a, b, c, rows);
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(multiply_rows);

void multiply(const SparseView& a, In b, Out c) {
  parallel::for_blocks(a.rows, 192, [&](Range rows) {
    HWY_DYNAMIC_DISPATCH(multiply_rows)(a, b, c, rows);
  });
}

}  // namespace priorgraph::compute::cpu
#endif
