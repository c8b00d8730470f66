#include <algorithm>
#include <bit>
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
std::uint32_t tag_of(std::uint64_t packed) { return static_cast<std::uint32_t>(packed); }

}  // namespace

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
