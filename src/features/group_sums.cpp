#include "priorgraph/features/group_sums.hpp"

#include <algorithm>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

// value(a column's moments, the weight of one unit of them), for each group and column.
template <class Value>
compute::Matrix tabulate(const GroupMoments& moments, Value value) {
  compute::Matrix table(moments.sums.rows, moments.sums.columns / moments.orders);
  parallel::for_blocks(table.rows, 8, [&](Range groups) {
    for (Index group = groups.begin; group < groups.end; ++group) {
      const double share = 1 / std::max<double>(moments.rows[group], 1) / compute::kUnitsInOne;
      for (Index j = 0; j < table.columns; ++j)
        table(group, j) = value(&moments.sums(group, j * moments.orders), share);
    }
  });
  return table;
}

}  // namespace

std::vector<Index> group_sizes(const parallel::Comm& comm, std::span<const std::int32_t> groups,
                               Index group_count) {
  std::vector<Index> sizes(group_count);
  for (const std::int32_t group : groups) {
    if (group >= 0) ++sizes[group];
  }
  comm.sum_each<Index>(sizes);
  return sizes;
}

compute::Matrix GroupMoments::mean(compute::Moment moment) const {
  const double units = moment == compute::kCount ? compute::kUnitsInOne : 1;
  return tabulate(*this, [=](const Index* of, double share) { return of[moment] * share * units; });
}

compute::Matrix GroupMoments::variance() const {
  return tabulate(*this, [](const Index* of, double share) {
    const double mean = of[compute::kSum] * share;
    return std::max(of[compute::kSquares] * share - mean * mean, 0.0);
  });
}

GroupMoments GroupMoments::folded(Index count) const {
  GroupMoments joined{std::vector<Index>(count), orders, {count, sums.columns}};
  for (Index group = 0; group < sums.rows; ++group) {
    const std::span<Index> into = joined.sums.row(group % count);
    std::ranges::transform(into, sums.row(group), into.begin(), std::plus());
    joined.rows[group % count] += rows[group];
  }
  return joined;
}

GroupSums::GroupSums(compute::Device& device, std::span<const std::int32_t> groups,
                     Index group_count, Index columns, Index orders)
    : device_(device),
      groups_(groups),
      orders_(orders),
      sums_(device, group_count, columns * orders) {}

void GroupSums::add(Index first, const compute::SparseView& rows) {
  device_.add_moments(rows, groups_.subspan(first), sums_);
}

GroupMoments GroupSums::over_all_ranks() && {
  GroupMoments moments{group_sizes(device_.comm(), groups_, sums_.rows), orders_,
                       std::move(sums_).take()};
  device_.comm().sum_each<Index>(moments.sums.values);
  return moments;
}

compute::Matrix group_means(compute::Device& device, const compute::SparseRows& rows,
                            std::span<const std::int32_t> groups, Index group_count) {
  GroupSums sums(device, groups, group_count, rows.columns);
  sums.add(0, lend(device, rows));
  return std::move(sums).over_all_ranks().mean();
}

}  // namespace priorgraph::features
