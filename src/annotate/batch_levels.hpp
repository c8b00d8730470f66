#pragma once

#include <span>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::annotate {

/// How much a mean of this many cells is believed.
inline double trust(double cells) { return cells / (cells + 10); }

/// One more than the highest batch on any rank. Collective.
Index count_batches(const parallel::Comm& comm, std::span<const std::int32_t> batches);

/// A factor for each reference batch and profile gene, fitted by comparing batches type by type.
/// Without it, a type that only one batch holds would be known by that batch's platform. No rows if
/// there is one batch. Collective.
compute::Matrix fit_batch_levels(compute::Device& device, const compute::SparseRows& profiles,
                                 std::span<const std::int32_t> labels, Index types,
                                 std::span<const std::int32_t> batches, Index batch_count);

/// Multiplies each profile by its batch's factors, and restores its length.
compute::SparseRows levelled(compute::SparseRows profiles, std::span<const std::int32_t> batches,
                             const compute::Matrix& levels);

}  // namespace priorgraph::annotate
