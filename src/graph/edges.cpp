#include "edges.hpp"

#include <algorithm>

#include "priorgraph/compute/concatenate.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::graph {

Edges build_edges(Index rows, const std::function<void(Index, Row&)>& fill) {
  constexpr Index kGrain = 256;
  std::vector<Edges> parts((rows + kGrain - 1) / kGrain);
  parallel::for_blocks(rows, kGrain, [&](Range block) {
    Edges& part = parts[block.begin / kGrain];
    Row row;
    for (Index i = block.begin; i < block.end; ++i) {
      row.clear();
      fill(i, row);
      if (i == block.begin) part.reserve(block.size() * std::ssize(row));
      for (const auto& [vertex, weight] : row) part.push(vertex, weight);
      part.end_row();
    }
  });
  return compute::concatenate(std::move(parts), 0);
}

void merge_repeats(Row& row) {
  // Each key is a vertex above its place in the row, so that they sort as plain integers.
  constexpr int kPlaceBits = 28;
  thread_local std::vector<std::uint64_t> keys;
  thread_local Row unsorted;
  keys.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) keys[i] = row[i].first << kPlaceBits | i;
  compute::sort_keys(keys);
  unsorted.swap(row);
  row.clear();
  for (const std::uint64_t key : keys) {
    const auto& [vertex, weight] = unsorted[key % (1 << kPlaceBits)];
    if (row.empty() || row.back().first != vertex) row.emplace_back(vertex, 0);
    row.back().second += weight;
  }
}

}  // namespace priorgraph::graph
