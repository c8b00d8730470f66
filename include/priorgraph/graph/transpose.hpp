#pragma once

#include "priorgraph/graph/graph.hpp"

/// PETSc does these on one thread, where they were most of the time that no thread or GPU could
/// share. Both are collective.
namespace priorgraph::graph {

/// A row's entries are in no set order.
Graph transposed(const Graph& graph);

/// G + G', with each row's vertices distinct and ascending.
Edges plus_transposed(const Graph& graph);

}  // namespace priorgraph::graph
