#pragma once

#include <span>

#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::features {

struct StreamOptions {
  /// Normalised blocks are kept up to this size, so that a small input is inflated only once.
  Index cache_bytes = Index{128} << 20;
  /// Roughly the number of stored values in a block.
  Index block_entries = Index{1} << 22;
};

/// This rank's cells of `datasets` (see own_cells), normalised over `shared`, which must have been
/// matched with these data sets among others. Reads nothing yet, and needs no communication.
Cells stream_cells(const parallel::Comm& comm, std::span<const Dataset> datasets,
                   const SharedGenes& shared, const StreamOptions& options = {});

}  // namespace priorgraph::features
