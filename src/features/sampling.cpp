#include "priorgraph/features/sampling.hpp"

#include <algorithm>
#include <bit>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

using compute::Key;

// Sums, so that the order of the entries does not matter. Positive floats order like their bits.
PRIORGRAPH_VECTORISED
Key key_of_cell(std::span<const std::int32_t> genes, std::span<const float> values) {
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(value); };
  std::int32_t top = 0;
  for (const float value : values) top = std::max(top, bits(value));
  const std::int32_t strong = bits(0.6F * std::bit_cast<float>(top));
  std::uint32_t expressed = 0;
  std::uint32_t strongly = 0;
  for (std::size_t i = 0; i < genes.size(); ++i) {
    std::uint32_t hash = (static_cast<std::uint32_t>(genes[i]) + 1) * 0x9e3779b1U;
    hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
    expressed += hash;
    strongly += bits(values[i]) > strong ? hash : 0;
  }
  return compute::mix(expressed, strongly);
}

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

void write_cell_keys(const compute::SparseRows& block, std::span<Key> keys) {
  parallel::for_blocks(block.rows(), 512, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i)
      keys[i] = key_of_cell(block.row_indices(i), block.row_values(i));
  });
}

std::vector<Index> stratified_sample(const parallel::Comm& comm,
                                     std::span<const std::int32_t> groups, Index group_count,
                                     std::span<const Key> keys, Index total) {
  std::vector<Index> sizes(group_count);
  std::vector<Candidate> candidates;
  for (Index row = 0; row < std::ssize(groups); ++row) {
    if (groups[row] < 0) continue;
    ++sizes[groups[row]];
    candidates.push_back({groups[row], keys[row], comm.rank(), row});
  }
  comm.sum_each<Index>(sizes);
  const Index per_group = quota(sizes, total);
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
