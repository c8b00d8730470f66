#pragma once

#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/parallel/partition.hpp"

namespace priorgraph::graph {

/// Searches again for evenly spaced vertices, exactly, and returns the share of the similarities
/// `found`, in host memory, that hold up. The first of each view is the vertex itself, and does not
/// count. Collective.
double measure_recall(compute::Device& device, const parallel::Partition& vertices,
                      const compute::Matrix& points, const std::vector<int>& segments,
                      compute::In found);

}  // namespace priorgraph::graph
