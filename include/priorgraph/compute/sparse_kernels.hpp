#pragma once

#include <cmath>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/compute/series.hpp"

/// The row kernels that read sparse rows; row_kernels.hpp explains teams.
namespace priorgraph::compute::kernel {

/// How many entries of each row lie in a column whose `new_column` is not negative.
struct CountKept {
  SparseView from;
  const std::int32_t* new_column;
  Index* counts;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    int count = 0;
    for (Index at = from.offsets[i] + team.first(); at < from.offsets[i + 1]; at += team.step()) {
      count += new_column[from.indices[at]] >= 0 ? 1 : 0;
    }
    count = team.sum(count);
    if (team.first() == 0) counts[i] = count;
  }
};

/// Copies those entries, in order and under their new columns, to rows that have room for them.
struct CopyKept {
  SparseView from;
  const std::int32_t* new_column;
  const Index* offsets;
  std::int32_t* indices;
  float* values;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const Index last = from.offsets[i + 1];
    const Index end = offsets[i + 1];
    for (Index at = from.offsets[i] + team.first(), next = offsets[i]; next < end;
         at += team.step()) {
      const std::int32_t column = Team::kAlone || at < last ? new_column[from.indices[at]] : -1;
      const Index slot = team.slot(column >= 0, next);
      // A lone thread overwrites what it does not keep, which saves an unpredictable branch.
      if (!Team::kAlone && column < 0) continue;
      indices[slot] = column;
      values[slot] = from.values[at];
    }
  }
};

/// CopyKept for log(1 + x), which then becomes the fourth root of x, times its column's scale.
struct Profile {
  CopyKept copy;
  /// A row for each group.
  In scales;
  /// Null where all rows are of group 0.
  const std::int32_t* groups;
  /// What each row is then scaled to; 0 leaves it as it is.
  float length;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    copy(i, team);
    team.meet();
    const auto count = static_cast<int>(copy.offsets[i + 1] - copy.offsets[i]);
    const std::int32_t* columns = copy.indices + copy.offsets[i];
    float* row = copy.values + copy.offsets[i];
    const float* scale = scales[groups == nullptr ? 0 : groups[i]];
    for (int j = team.first(); j < count; j += team.step()) {
      row[j] = sqrtf(sqrtf(fmaxf(series_expm1(row[j]), 1e-20F)));
    }
    for (int j = team.first(); j < count; j += team.step()) row[j] *= scale[columns[j]];
    if (length == 0) return;
    double squares = 0;
    for (int j = team.first(); j < count; j += team.step()) squares += row[j] * row[j];
    const auto factor = static_cast<float>(length / sqrt(team.sum(squares) + 1e-30));
    for (int j = team.first(); j < count; j += team.step()) row[j] *= factor;
  }
};

/// A key drawn from which columns a row has, and which of them hold high values. It comes from
/// sums, so the order of the entries does not matter.
struct CellKey {
  SparseView rows;
  Key* keys;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const auto count = static_cast<int>(rows.offsets[i + 1] - rows.offsets[i]);
    const std::int32_t* columns = rows.indices + rows.offsets[i];
    const float* row = rows.values + rows.offsets[i];
    float top = 0;
    for (int j = team.first(); j < count; j += team.step()) top = fmaxf(top, row[j]);
    const float high = 0.6F * team.max(top);
    std::uint32_t of_all = 0;
    std::uint32_t of_high = 0;
    for (int j = team.first(); j < count; j += team.step()) {
      std::uint32_t hash = (static_cast<std::uint32_t>(columns[j]) + 1) * 0x9e3779b1U;
      hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
      of_all += hash;
      of_high += row[j] > high ? hash : 0;
    }
    of_all = team.sum(of_all);
    of_high = team.sum(of_high);
    if (team.first() == 0) keys[i] = mix(of_all, of_high);
  }
};

/// Uniform random walks of one or two steps from each row of `from`. The second step follows
/// `onward`, which has a row for each column of `from`. Neither may have an empty row.
struct Walk {
  SparseView from;
  SparseView onward;
  const Key* keys;
  Key salt;
  /// One column per walk, in the column numbers of `from`.
  View<std::int32_t> first_stop;
  /// The same for `onward`; no columns for walks of one step.
  View<std::int32_t> second_stop;

  PRIORGRAPH_HOST_DEVICE static std::int32_t step(const SparseView& graph, Index row, Key draw) {
    const auto degree = static_cast<std::uint32_t>(graph.offsets[row + 1] - graph.offsets[row]);
    return graph.indices[graph.offsets[row] + uniform_below(draw, degree)];
  }

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    for (Index walk = team.first(); walk < first_stop.columns; walk += team.step()) {
      const Key draw = mix(keys[i] ^ salt, walk);
      first_stop[i][walk] = step(from, i, draw);
      if (second_stop.columns > 0)
        second_stop[i][walk] = step(onward, first_stop[i][walk], mix(draw));
    }
  }
};

}  // namespace priorgraph::compute::kernel
