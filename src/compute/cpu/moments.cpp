#include "priorgraph/compute/moments.hpp"

#include <algorithm>
#include <vector>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute::cpu {
namespace {

constexpr Index kAhead = 96;

template <Index kOrders>
void add_rows(const SparseView rows, std::span<const Index> members, Index* sums) {
  for (const Index i : members) {
    for (Index at = rows.offsets[i], end = rows.offsets[i + 1]; at < end; ++at) {
      // With many groups the sums outgrow the caches.
      __builtin_prefetch(sums + kOrders * rows.indices[std::min(at + kAhead, rows.entries - 1)], 1,
                         2);
      add_to_moments(sums + kOrders * rows.indices[at], kOrders, rows.values[at],
                     [](Index& sum, Index term) { sum += term; });
    }
  }
}

}  // namespace

void add_moments(const SparseView& rows, std::span<const std::int32_t> groups,
                 View<Index> moments) {
  std::vector<std::vector<Index>> members(moments.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    if (groups[i] >= 0) members[groups[i]].push_back(i);
  }
  const auto add = moments.columns == rows.columns ? add_rows<1> : add_rows<kMoments>;
  parallel::for_each(moments.rows, [&](Index group) { add(rows, members[group], moments[group]); });
}

}  // namespace priorgraph::compute::cpu
