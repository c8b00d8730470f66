#pragma once

#include <span>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"

namespace priorgraph::graph {

/// For each point, the `count` rows of `base` with the largest inner products, best first. Local.
compute::Dense<Index> nearest_rows(compute::Device& device, compute::In points,
                                   const compute::Matrix& base, Index count);

/// About `count` unit centres for unit points, by spherical k-means on a sample chosen by key.
/// Centres that follow each other are near each other. The same on all ranks. Collective.
compute::Matrix cluster_centres(compute::Device& device, const compute::Matrix& points,
                                std::span<const compute::Key> keys, Index count);

}  // namespace priorgraph::graph
