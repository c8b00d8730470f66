#include <algorithm>
#include <array>
#include <vector>

#include "cpu/kernels.hpp"
#include "priorgraph/compute/series.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute::cpu {
namespace {

// A long sort starts with a system call for its seed, so several rows share one.
constexpr Index kRowsAtOnce = 4;
constexpr int kPrecedenceBits = 31;

// One integer sort orders by row, then by value, then by precedence.
std::uint64_t key_of(Index row, float value, std::int32_t precedence) {
  const auto bits = static_cast<std::uint64_t>(std::max(bits_of(value), 0));
  return (static_cast<std::uint64_t>(row) << 31 | bits) << kPrecedenceBits | precedence;
}

// Copies the keys from `least` up, and returns their number.
Index copy_from(std::uint64_t least, std::span<const std::uint64_t> keys, std::uint64_t* to) {
  Index count = 0;
  for (const std::uint64_t key : keys) {
    to[count] = key;
    count += key >= least ? 1 : 0;
  }
  return count;
}

// Going by a sample, a key that some more than `wanted` reach; 0 if that is most of them.
std::uint64_t likely_bar(std::span<const std::uint64_t> keys, Index wanted) {
  constexpr Index kSample = 64;
  constexpr Index kMargin = 6;
  const Index count = std::ssize(keys);
  if (count < 2 * std::max(wanted, kSample)) return 0;
  std::array<std::uint64_t, kSample> sample;
  for (Index i = 0; i < kSample; ++i) sample[i] = keys[i * count / kSample];
  sort_keys(sample);
  return sample[kSample - 1 - kMargin - wanted * kSample / count];
}

}  // namespace

void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                  View<std::int32_t> columns, Out weights) {
  std::vector<std::int32_t> column_with(rows.columns);
  for (std::int32_t column = 0; column < rows.columns; ++column) {
    column_with[precedence[column]] = column;
  }
  const Index top = weights.columns;
  parallel::for_blocks(rows.rows, 64, [&](Range block) {
    std::vector<std::uint64_t> keys;
    std::vector<std::uint64_t> contenders;
    for (Index first = block.begin; first < block.end; first += kRowsAtOnce) {
      const Index count = std::min(kRowsAtOnce, block.end - first);
      contenders.resize(rows.offsets[first + count] - rows.offsets[first]);
      std::array<Index, kRowsAtOnce + 1> starts{};
      for (Index i = 0; i < count; ++i) {
        const Index start = rows.offsets[first + i];
        keys.resize(rows.offsets[first + i + 1] - start);
        for (Index j = 0; j < std::ssize(keys); ++j)
          keys[j] = key_of(i, rows.values[start + j], precedence[rows.indices[start + j]]);
        const std::uint64_t least_positive = key_of(i, from_bits(1), 0);
        const std::uint64_t bar = std::max(likely_bar(keys, top), least_positive);
        std::uint64_t* const to = contenders.data() + starts[i];
        Index kept = copy_from(bar, keys, to);
        if (kept < top && bar > least_positive) kept = copy_from(least_positive, keys, to);
        starts[i + 1] = starts[i] + kept;
      }
      sort_keys(std::span(contenders).first(starts[count]));
      for (Index i = 0; i < count; ++i) {
        const Index ranked = std::min(top, starts[i + 1] - starts[i]);
        for (Index rank = 0; rank < ranked; ++rank) {
          const std::uint64_t key = contenders[starts[i + 1] - 1 - rank];
          columns[first + i][rank] = column_with[key % (std::uint64_t{1} << kPrecedenceBits)];
          weights[first + i][rank] = static_cast<float>(top - rank);
        }
        std::fill(columns[first + i] + ranked, columns[first + i] + top, 0);
        std::fill(weights[first + i] + ranked, weights[first + i] + top, 0.F);
      }
    }
  });
}

}  // namespace priorgraph::compute::cpu
