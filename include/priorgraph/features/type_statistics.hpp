#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::features {

/// Each gene's normalised expression within each type, over all ranks. Types by genes.
struct TypeStatistics {
  std::vector<Index> cells;
  /// The share of the type's cells that express the gene.
  compute::Matrix expressing;
  compute::Matrix mean;
  compute::Matrix variance;
};

/// What one pass over a reference yields.
struct Survey {
  TypeStatistics statistics;
  /// One for each of this rank's cells.
  std::vector<compute::Key> keys;
};

/// Cells with a negative label are left out of the statistics. Collective.
Survey survey_cells(compute::Device& device, const Cells& cells,
                    std::span<const std::int32_t> labels, Index types, parallel::Log& log);

}  // namespace priorgraph::features
