#pragma once

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"

namespace priorgraph::report {

struct UmapOptions {
  Index neighbours = 15;
  int epochs = 200;
  compute::Key seed = 0;
};

/// Two coordinates for each point, by UMAP (McInnes, Healy and Melville 2018) with cosine distance
/// and the kernel 1 / (1 + d^2). The layout starts from the first two columns, so give principal
/// components. Takes a device of one rank.
compute::Matrix umap(compute::Device& device, compute::Matrix points, const UmapOptions& options);

}  // namespace priorgraph::report
