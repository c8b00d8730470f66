#pragma once

#include "priorgraph/graph/cell_graphs.hpp"
#include "priorgraph/io/checkpoints.hpp"

namespace priorgraph::graph {

/// Saves what the network needs of the graphs. Collective.
void put_graphs(io::SavedStage& stage, const CellGraphs& graphs);

/// Reads them on any number of ranks, given the keys of this rank's cells. Collective.
CellGraphs get_graphs(const parallel::Comm& comm, io::SavedStage& stage,
                      std::span<const compute::Key> keys);

}  // namespace priorgraph::graph
