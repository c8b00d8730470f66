#pragma once

#include <span>

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::features {

/// values = exp(factor * values) - 1, for products from 0 to 80.
void expm1_of_scaled(float* values, Index count, float factor);

/// Turns finite, non-negative stored values into log(1 + counts per 10,000), in place.
///
/// Undoes a log whose base has the natural log `log_of_base` (0 for none), keeps the features whose
/// entry in `gene_of_feature` is not negative, and sums those of one gene. A row's result depends
/// on that row alone.
void normalise(compute::SparseRows& rows, double log_of_base,
               std::span<const std::int32_t> gene_of_feature, Index genes);

}  // namespace priorgraph::features
