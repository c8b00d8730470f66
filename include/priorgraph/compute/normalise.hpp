#pragma once

#include <span>

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::compute {

/// How finite, non-negative stored values become log(1 + counts per 10,000).
struct Normalisation {
  /// The natural log of the base of a log that is undone first; 0 for none.
  double log_of_base = 0;
  /// Features of a negative gene are dropped, and those of one gene are summed. In host memory.
  std::span<const std::int32_t> gene_of_feature;
  Index genes = 0;
};

/// On the host. Zeros are dropped, and a row's result depends on that row alone.
SparseRows normalise(SparseRows rows, const Normalisation& how);

}  // namespace priorgraph::compute
