#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/kernels.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute::cpu {
namespace {

constexpr Index kChunk = 16;

// A bar that exactly `keep` values reach or, where ties prevent that, the highest that more reach.
// Values are the bits of positive floats, which order like integers, padded with 0 to whole chunks.
// Bisection needs only vector comparisons, and so beats a selection that moves values.
PRIORGRAPH_VECTORISED
std::int32_t find_bar(const std::int32_t* values, Index chunks, std::int32_t keep) {
  std::int32_t high = 0;
  for (Index i = 0; i < chunks * kChunk; ++i) high = std::max(high, values[i]);
  std::int32_t low = 1;
  // The bar is mostly within a few powers of two of the top.
  std::int32_t bar = std::max(high - (8 << 23), 1);
  while (low < high) {
    std::int32_t reached = 0;
    for (Index i = 0; i < chunks * kChunk; ++i) reached += values[i] >= bar ? 1 : 0;
    if (reached == keep) return bar;
    low = reached > keep ? bar : low;
    high = reached > keep ? high : bar - 1;
    bar = low + (high - low + 1) / 2;
  }
  return low;
}

// Sums one row of a product at a time, in a dense array.
class RowSums {
 public:
  explicit RowSums(Index columns)
      : sums_(columns), columns_(columns + 1), bits_(columns + kChunk) {}

  void add(const SparseView& b, Index row, float weight) {
    Index count = count_;
    const Index end = b.offsets[row + 1];
    for (Index at = b.offsets[row]; at < end; ++at) {
      const std::int32_t column = b.indices[at];
      const float before = sums_[column];
      const float after = sums_[column] = before + weight * b.values[at];
      columns_[count] = column;
      count +=
          static_cast<int>(std::bit_cast<std::int32_t>(before) == 0) & static_cast<int>(after > 0);
    }
    count_ = count;
  }

  // Writes the largest sums and clears the row.
  void take_largest(std::span<std::int32_t> columns, float* values) {
    const Index count = std::exchange(count_, 0);
    const Index keep = std::ssize(columns);
    for (Index i = 0; i < count; ++i) {
      bits_[i] = std::bit_cast<std::int32_t>(std::exchange(sums_[columns_[i]], 0.F));
    }
    std::fill_n(bits_.begin() + count, kChunk, 0);
    const std::int32_t bar =
        count > keep ? find_bar(bits_.data(), (count - 1) / kChunk + 1, keep) : 1;
    Index kept = 0;
    for (Index i = 0; i < count; ++i) {
      const std::int32_t bits = bits_[i];
      columns_[kept] = columns_[i];
      bits_[kept] = bits;
      kept += bits >= bar ? 1 : 0;
    }
    if (kept > keep) drop_later_ties(kept, keep, bar);
    for (Index i = 0; i < keep; ++i) {
      columns[i] = i < kept ? columns_[i] : 0;
      values[i] = i < kept ? std::bit_cast<float>(bits_[i]) : 0.F;
    }
  }

 private:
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

}  // namespace

void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                     Out values) {
  // Blocks are long, as each one clears its own dense arrays.
  parallel::for_blocks(a.rows, std::max<Index>(256, b.columns / 64), [&](Range rows) {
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
  });
}

}  // namespace priorgraph::compute::cpu
