#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute::cpu {
namespace {

// Positive floats order like their bits, so one integer sort orders by value and then by tag.
std::uint64_t pack(float value, std::uint32_t tag) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(value)} << 32 | tag;
}
float value_of(std::uint64_t packed) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(packed >> 32));
}
std::uint32_t tag_of(std::uint64_t packed) { return static_cast<std::uint32_t>(packed); }

}  // namespace

void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                     Out values) {
  // Blocks are long, as each one clears a dense row of sums.
  const Index grain = std::max<Index>(256, b.columns / 256);
  parallel::for_blocks(a.rows, grain, [&](Range rows) {
    const hwy::Sorter sort;
    std::vector<float> sums(b.columns, 0.F);
    std::vector<std::int32_t> touched(b.columns + 1);
    std::vector<std::uint64_t> entries;
    for (Index row = rows.begin; row < rows.end; ++row) {
      Index count = 0;
      for (Index at = a.offsets[row]; at < a.offsets[row + 1]; ++at) {
        const float weight = a.values[at];
        const Index end = b.offsets[a.indices[at] + 1];
        for (Index next = b.offsets[a.indices[at]]; next < end; ++next) {
          const std::int32_t column = b.indices[next];
          const float before = sums[column];
          sums[column] = before + weight * b.values[next];
          touched[count] = column;
          count += static_cast<int>(before == 0) & static_cast<int>(sums[column] > 0);
        }
      }
      entries.assign(std::max(count, values.columns), pack(0, ~0U));
      for (Index i = 0; i < count; ++i) {
        entries[i] = pack(std::exchange(sums[touched[i]], 0.F), ~touched[i]);
      }
      sort(entries.data(), count, hwy::SortDescending());
      for (Index i = 0; i < values.columns; ++i) {
        values[row][i] = value_of(entries[i]);
        columns[row][i] = static_cast<std::int32_t>(~tag_of(entries[i]));
      }
    }
  });
}

void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                  View<std::int32_t> columns, Out weights) {
  std::vector<std::int32_t> column_with(rows.columns);
  for (std::int32_t column = 0; column < rows.columns; ++column) {
    column_with[precedence[column]] = column;
  }
  parallel::for_blocks(rows.rows, 64, [&](Range block) {
    const hwy::Sorter sort;
    std::vector<std::uint64_t> entries;
    for (Index row = block.begin; row < block.end; ++row) {
      entries.resize(rows.offsets[row + 1] - rows.offsets[row]);
      Index count = 0;
      for (Index at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at) {
        entries[count] = pack(rows.values[at], precedence[rows.indices[at]]);
        count += rows.values[at] > 0 ? 1 : 0;
      }
      sort(entries.data(), count, hwy::SortDescending());
      for (Index rank = 0; rank < weights.columns; ++rank) {
        columns[row][rank] = rank < count ? column_with[tag_of(entries[rank])] : 0;
        weights[row][rank] = rank < count ? static_cast<float>(weights.columns - rank) : 0.F;
      }
    }
  });
}

}  // namespace priorgraph::compute::cpu
