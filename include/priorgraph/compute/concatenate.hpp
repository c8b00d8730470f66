#pragma once

#include <algorithm>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute {

/// The parts' rows, one part below the other. Each part is freed once it is copied.
template <class Column>
Sparse<Column> concatenate(std::vector<Sparse<Column>> parts, Index columns) {
  std::vector<Index> first_rows{0};
  std::vector<Index> first_entries{0};
  for (const Sparse<Column>& part : parts) {
    first_rows.push_back(first_rows.back() + part.rows());
    first_entries.push_back(first_entries.back() + part.entries());
  }
  Sparse<Column> all{.columns = columns, .offsets = std::vector<Index>(first_rows.back() + 1)};
  parallel::for_each(2, [&](Index array) {
    array == 0 ? all.indices.resize(first_entries.back()) : all.values.resize(first_entries.back());
  });
  parallel::for_each(std::ssize(parts), [&](Index p) {
    const Sparse<Column> part = std::move(parts[p]);
    std::ranges::copy(part.indices, all.indices.begin() + first_entries[p]);
    std::ranges::copy(part.values, all.values.begin() + first_entries[p]);
    for (Index i = 1; i <= part.rows(); ++i)
      all.offsets[first_rows[p] + i] = first_entries[p] + part.offsets[i];
  });
  return all;
}

}  // namespace priorgraph::compute
