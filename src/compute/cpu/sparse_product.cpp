#include <algorithm>
#include <type_traits>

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

constexpr Index kMostVectors = 4;

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const float* from) {
  if constexpr (std::is_same_v<hn::TFromD<Tag>, float>) {
    return hn::LoadU(tag, from);
  } else {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), from));
  }
}

// kVectors vectors of each output row, held in registers. Narrow strips keep several sums in
// flight, to hide the latency of the multiply-add. The last vector starts at `last`.
template <int kVectors, class Tag, class T>
HWY_INLINE void strip(Tag tag, const SparseView& a, In b, View<T> c, Range rows, Index column,
                      Index last) {
  constexpr int kChains = kVectors == 1 ? 4 : 2;
  constexpr Index kLanes = hn::MaxLanes(Tag());
  const auto start = [&](int v) { return v == kVectors - 1 ? last : column + v * kLanes; };
  for (Index row = rows.begin; row < rows.end; ++row) {
    hn::Vec<Tag> sums[kChains][kVectors];
    const auto add = [&](int chain, Index at) HWY_ATTR {
      const auto weight = hn::Set(tag, a.values[at]);
      const float* source = b[a.indices[at]];
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        sums[chain][v] = hn::MulAdd(weight, load(tag, source + start(v)), sums[chain][v]);
      }
    };
    HWY_UNROLL(8)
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
      for (int chain = 1; chain < kChains; ++chain)
        sums[0][v] = hn::Add(sums[0][v], sums[chain][v]);
      if (start(v) + kLanes <= c.columns) {
        hn::StoreU(sums[0][v], tag, c[row] + start(v));
      } else {
        HWY_ALIGN T lanes[kLanes];
        hn::Store(sums[0][v], tag, lanes);
        std::copy_n(lanes, c.columns - start(v), c[row] + start(v));
      }
    }
  }
}

// Strip by strip, so that the part of b in use stays in cache. No vector passes column `readable`
// of b: the last one steps back over columns already done.
template <class Tag, class T>
HWY_INLINE void multiply_with(Tag tag, const SparseView& a, In b, View<T> c, Range rows,
                              Index readable) {
  constexpr Index kLanes = hn::MaxLanes(Tag());
  for (Index column = 0; column < c.columns; column += kMostVectors * kLanes) {
    const Index vectors = std::min(kMostVectors, (c.columns - column + kLanes - 1) / kLanes);
    const Index last = std::min(column + (vectors - 1) * kLanes, readable - kLanes);
    if (vectors == 1) strip<1>(tag, a, b, c, rows, column, last);
    if (vectors == 2) strip<2>(tag, a, b, c, rows, column, last);
    if (vectors == 3) strip<3>(tag, a, b, c, rows, column, last);
    if (vectors == 4) strip<4>(tag, a, b, c, rows, column, last);
  }
}

HWY_FLATTEN void multiply_rows(const SparseView a, In b, Out c, Range rows) {
  const hn::CappedTag<float, 16> widest;
  constexpr Index kLanes = hn::MaxLanes(widest);
  // Where rows start on whole vectors, their last one can be read past the end.
  const bool aligned = b.stride % kLanes == 0 &&
                       reinterpret_cast<std::uintptr_t>(b.data) % (kLanes * sizeof(float)) == 0;
  const Index readable = aligned ? b.stride : c.columns;
  if (readable >= kLanes) return multiply_with(widest, a, b, c, rows, readable);
  if (readable >= 4) return multiply_with(hn::CappedTag<float, 4>(), a, b, c, rows, readable);
  multiply_with(hn::CappedTag<float, 1>(), a, b, c, rows, readable);
}

HWY_FLATTEN void multiply_rows_precisely(const SparseView a, In b, View<double> c, Range rows) {
  multiply_with(hn::CappedTag<double, 8>(), a, b, c, rows, b.stride);
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(multiply_rows_precisely);

void multiply(const SparseView& a, In b, View<double> c) {
  parallel::for_blocks(a.rows, 64, [&](Range rows) {
    HWY_DYNAMIC_DISPATCH(multiply_rows_precisely)(a, b, c, rows);
  });
}

void multiply(const SparseView& a, In b, Out c) {
  parallel::for_blocks(a.rows, 192, [&](Range rows) {
    HWY_DYNAMIC_DISPATCH(multiply_rows)(a, b, c, rows);
  });
}

}  // namespace priorgraph::compute::cpu
#endif
