#pragma once

#include <span>

#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::features {

struct StreamOptions {
  /// An input of up to this size is kept, so that it is inflated and normalised only once.
  Index cache_bytes = Index{128} << 20;
  /// Roughly the number of stored values in a block.
  Index block_entries = Index{1} << 20;
};

/// This rank's cells of `datasets` (see own_cells), normalised over `shared`, which must have been
/// matched with these data sets among others. Reads nothing yet, and needs no communication.
Cells stream_cells(const parallel::Comm& comm, std::span<const Dataset> datasets,
                   const SharedGenes& shared, const StreamOptions& options = {});

}  // namespace priorgraph::features
