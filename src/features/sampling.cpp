#include "priorgraph/features/sampling.hpp"

#include <algorithm>

#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/features/group_sums.hpp"

namespace priorgraph::features {
namespace {

using compute::Key;

// The largest number per group that keeps the sample within `total`.
Index quota(std::vector<Index> sizes, Index total) {
  std::ranges::sort(sizes);
  Index groups_left = std::ssize(sizes);
  for (const Index size : sizes) {
    if (size * groups_left > total) return std::max<Index>(total / groups_left, 1);
    total -= size;
    --groups_left;
  }
  return sizes.empty() ? 0 : sizes.back();
}

struct Candidate {
  std::int32_t group;
  Key key;
  std::int32_t rank;
  Index row;

  auto operator<=>(const Candidate&) const = default;
};

void keep_lowest(std::vector<Candidate>& candidates, Index group_count, Index per_group) {
  std::ranges::sort(candidates);
  std::vector<Index> seen(group_count);
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    if (seen[candidate.group]++ < per_group) kept.push_back(candidate);
  }
  candidates = std::move(kept);
}

}  // namespace

std::vector<Key> cell_keys(compute::Device& device, const compute::SparseView& cells) {
  compute::Result<Key> keys(device, cells.rows, 1);
  device.run(cells.rows, compute::kernel::CellKey{cells, keys.data});
  return std::move(keys).take().values;
}

std::vector<Index> stratified_sample(const parallel::Comm& comm,
                                     std::span<const std::int32_t> groups, Index group_count,
                                     std::span<const Key> keys, Index total) {
  std::vector<Candidate> candidates;
  for (Index row = 0; row < std::ssize(groups); ++row) {
    if (groups[row] >= 0) candidates.push_back({groups[row], keys[row], comm.rank(), row});
  }
  const Index per_group = quota(group_sizes(comm, groups, group_count), total);
  keep_lowest(candidates, group_count, per_group);
  candidates = comm.gather_all(candidates);
  keep_lowest(candidates, group_count, per_group);
  std::vector<Index> rows;
  for (const Candidate& candidate : candidates) {
    if (candidate.rank == comm.rank()) rows.push_back(candidate.row);
  }
  std::ranges::sort(rows);
  return rows;
}

std::vector<Index> uniform_sample(const parallel::Comm& comm, std::span<const Key> keys,
                                  Index total) {
  return stratified_sample(comm, std::vector<std::int32_t>(keys.size()), 1, keys, total);
}

}  // namespace priorgraph::features
