#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pruned_product.cpp"
#include <hwy/foreach_target.h>
#include "cpu/lanes-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {

// The lanes past `readable` hold anything.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const hn::TFromD<Tag>* from, Index readable) {
  if (readable >= kLanes) return hn::LoadU(tag, from);
  HWY_ALIGN hn::TFromD<Tag> lanes[kLanes] = {};
  std::copy_n(from, readable, lanes);
  return hn::Load(tag, lanes);
}

// A bar that exactly `keep` values reach or, where ties prevent that, the highest that more reach.
// Values are the bits of positive floats, which order like integers, padded with 0 to whole
// vectors. Bisection needs only vector comparisons, and so beats a selection that moves values.
HWY_INLINE std::int32_t find_bar(const std::int32_t* values, Index count, Index keep) {
  const Integers tag;
  auto top = hn::Zero(tag);
  for (Index i = 0; i < count; i += kLanes) top = hn::Max(top, hn::LoadU(tag, values + i));
  std::int32_t high = hn::GetLane(hn::MaxOfLanes(tag, top));
  std::int32_t low = 1;
  // The bar is mostly within a few powers of two of the top.
  std::int32_t bar = std::max(high - (8 << 23), 1);
  while (low < high) {
    Index reached = 0;
    for (Index i = 0; i < count; i += kLanes)
      reached += hn::CountTrue(tag, hn::Gt(hn::LoadU(tag, values + i), hn::Set(tag, bar - 1)));
    if (reached == keep) return bar;
    low = reached > keep ? bar : low;
    high = reached > keep ? high : bar - 1;
    bar = low + (high - low + 1) / 2;
  }
  return low;
}

// Sums one row of a product at a time, in a dense array. Its spare last entry takes idle lanes.
class RowSums {
 public:
  explicit RowSums(Index columns)
      : sums_(columns + 1), columns_(columns + 2 * kLanes), bits_(columns + 2 * kLanes) {}

  void add(const SparseView& b, Index row, float weight) {
    const Floats floats;
    const Integers integers;
    const Index end = b.offsets[row + 1];
    for (Index at = b.offsets[row]; at < end; at += kLanes) {
      const auto within = hn::FirstN(floats, std::min(kLanes, end - at));
      const auto columns = hn::IfThenElse(hn::RebindMask(integers, within),
                                          load(integers, b.indices + at, b.entries - at),
                                          hn::Set(integers, spare()));
      const auto terms = hn::IfThenElseZero(
          within, hn::Mul(hn::Set(floats, weight), load(floats, b.values + at, b.entries - at)));
      const auto before = hn::GatherIndex(floats, sums_.data(), columns);
      hn::ScatterIndex(hn::Add(before, terms), floats, sums_.data(), columns);
      const auto is_new =
          hn::And(hn::Eq(before, hn::Zero(floats)), hn::Gt(terms, hn::Zero(floats)));
      hn::StoreU(hn::Compress(columns, hn::RebindMask(integers, is_new)), integers,
                 columns_.data() + count_);
      count_ += hn::CountTrue(floats, is_new);
    }
  }

  // Writes the largest sums and clears the row.
  void take_largest(std::span<std::int32_t> columns, float* values) {
    const Integers tag;
    const Index count = std::exchange(count_, 0);
    const Index keep = std::ssize(columns);
    for (Index i = 0; i < count; ++i) {
      bits_[i] = std::bit_cast<std::int32_t>(std::exchange(sums_[columns_[i]], 0.F));
    }
    std::fill_n(bits_.begin() + count, kLanes, 0);
    const std::int32_t bar = count > keep ? find_bar(bits_.data(), count, keep) : 1;
    Index kept = 0;
    for (Index i = 0; i < count; i += kLanes) {
      const auto bits = hn::LoadU(tag, &bits_[i]);
      const auto reaches = hn::Gt(bits, hn::Set(tag, bar - 1));
      hn::StoreU(hn::Compress(hn::LoadU(tag, &columns_[i]), reaches), tag, &columns_[kept]);
      hn::StoreU(hn::Compress(bits, reaches), tag, &bits_[kept]);
      kept += hn::CountTrue(tag, reaches);
    }
    if (kept > keep) drop_later_ties(kept, keep, bar);
    for (Index i = 0; i < keep; ++i) {
      columns[i] = i < kept ? columns_[i] : 0;
      values[i] = i < kept ? std::bit_cast<float>(bits_[i]) : 0.F;
    }
  }

 private:
  std::int32_t spare() const { return static_cast<std::int32_t>(sums_.size()) - 1; }

  void drop_later_ties(Index kept, Index keep, std::int32_t bar) {
    std::vector<std::int32_t> tied;
    Index above = 0;
    for (Index i = 0; i < kept; ++i) {
      if (bits_[i] == bar) {
        tied.push_back(columns_[i]);
      } else {
        columns_[above] = columns_[i];
        bits_[above++] = bits_[i];
      }
    }
    std::ranges::sort(tied);
    std::copy_n(tied.begin(), keep - above, columns_.begin() + above);
    std::fill_n(bits_.begin() + above, keep - above, bar);
  }

  std::vector<float> sums_;
  std::vector<std::int32_t> columns_;
  std::vector<std::int32_t> bits_;
  Index count_ = 0;
};

void prune_rows(const SparseView a, const SparseView b, View<std::int32_t> columns, Out values,
                Range rows) {
  RowSums sums(b.columns);
  for (Index row = rows.begin; row < rows.end; ++row) {
    // The next row's sources lie anywhere in b, and would otherwise each stall on memory.
    for (Index at = a.offsets[row + 1]; at < a.offsets[std::min(row + 2, a.rows)]; ++at) {
      __builtin_prefetch(b.indices + b.offsets[a.indices[at]]);
      __builtin_prefetch(b.values + b.offsets[a.indices[at]]);
    }
    for (Index at = a.offsets[row]; at < a.offsets[row + 1]; ++at)
      sums.add(b, a.indices[at], a.values[at]);
    sums.take_largest({columns[row], columns[row] + columns.columns}, values[row]);
  }
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(prune_rows);

void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                     Out values) {
  // Blocks are long, as each one clears its own dense arrays.
  parallel::for_blocks(a.rows, std::max<Index>(256, b.columns / 64), [&](Range rows) {
    HWY_DYNAMIC_DISPATCH(prune_rows)(a, b, columns, values, rows);
  });
}

}  // namespace priorgraph::compute::cpu
#endif
