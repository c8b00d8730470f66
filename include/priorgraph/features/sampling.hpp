#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/random.hpp"

namespace priorgraph::features {

/// A key for each cell, drawn from which genes it expresses, and which of them strongly. It does
/// not depend on the cell's name or place, nor on how its file was normalised.
std::vector<compute::Key> cell_keys(compute::Device& device, const compute::SparseView& cells);

/// This rank's rows of a sample of at most `total` cells. Small groups enter whole and the others
/// in equal numbers, by lowest key. Cells of a negative group are left out. Collective.
std::vector<Index> stratified_sample(const parallel::Comm& comm,
                                     std::span<const std::int32_t> groups, Index group_count,
                                     std::span<const compute::Key> keys, Index total);

/// The same, for cells of one group. Collective.
std::vector<Index> uniform_sample(const parallel::Comm& comm, std::span<const compute::Key> keys,
                                  Index total);

}  // namespace priorgraph::features
