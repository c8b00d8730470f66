#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/moments.hpp"

namespace priorgraph::features {

/// How many rows of all ranks each group has. Negative groups are left out. Collective.
std::vector<Index> group_sizes(const parallel::Comm& comm, std::span<const std::int32_t> groups,
                               Index group_count);

/// Each column's moments within each group, over all ranks. The sums are exact.
struct GroupMoments {
  std::vector<Index> rows;
  /// 1 for sums alone, or compute::kMoments.
  Index orders = 1;
  /// Groups by `orders` sums for each column.
  compute::Dense<Index> sums;

  /// Groups by columns, with zeros for an empty group. The mean count is the share of rows that
  /// have an entry.
  compute::Matrix mean(compute::Moment moment = compute::kSum) const;
  compute::Matrix variance() const;
  /// Group g joined with g + count, g + 2 count, ...
  GroupMoments folded(Index count) const;
};

/// Gathers GroupMoments on the device, block by block.
class GroupSums {
 public:
  /// `groups` has an entry for each row that will be added; a negative one leaves its row out.
  GroupSums(compute::Device& device, std::span<const std::int32_t> groups, Index group_count,
            Index columns, Index orders = 1);

  void add(Index first, const compute::SparseView& rows);
  /// Collective.
  GroupMoments over_all_ranks() &&;

 private:
  compute::Device& device_;
  std::span<const std::int32_t> groups_;
  Index orders_;
  compute::Result<Index> sums_;
};

/// The means of rows that are all at hand. Collective.
compute::Matrix group_means(compute::Device& device, const compute::SparseRows& rows,
                            std::span<const std::int32_t> groups, Index group_count);

}  // namespace priorgraph::features
