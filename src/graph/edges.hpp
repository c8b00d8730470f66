#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "priorgraph/graph/graph.hpp"

namespace priorgraph::graph {

/// (vertex, weight) pairs.
using Row = std::vector<std::pair<Index, float>>;

/// Builds rows on all threads. `fill` receives an empty row.
Edges build_edges(Index rows, const std::function<void(Index, Row&)>& fill);

/// Orders a row by vertex, and adds up the weights of repeats.
void merge_repeats(Row& row);

}  // namespace priorgraph::graph
