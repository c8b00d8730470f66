#pragma once

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::learn {

/// Replaces each NaN by its expected value given the rest of its row, under a normal distribution
/// with the columns' correlations. The columns must have mean 0 and variance about 1.
compute::Matrix fill_gaps(compute::Device& device, const compute::Matrix& values);

}  // namespace priorgraph::learn
