#include "edges.hpp"

#include <algorithm>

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
      for (const auto& [vertex, weight] : row) part.push(vertex, weight);
      part.end_row();
    }
  });
  Index entries = 0;
  for (const Edges& part : parts) entries += part.entries();
  Edges edges;
  edges.indices.reserve(entries);
  edges.values.reserve(entries);
  for (Edges& part : parts) {
    edges.append_rows(part, {0, part.rows()});
    part = {};
  }
  return edges;
}

void merge_repeats(Row& row) {
  std::ranges::sort(row, {}, &Row::value_type::first);
  std::size_t kept = 0;
  for (const auto& entry : row) {
    if (kept > 0 && row[kept - 1].first == entry.first) {
      row[kept - 1].second += entry.second;
    } else {
      row[kept++] = entry;
    }
  }
  row.resize(kept);
}

}  // namespace priorgraph::graph
