#pragma once

#include <span>

#include "priorgraph/annotate/model.hpp"

namespace priorgraph::annotate {

/// How much a mean of this many cells is believed.
inline double trust(double cells) { return cells / (cells + 10); }

/// One more than the highest batch on any rank. Collective.
Index count_batches(const parallel::Comm& comm, std::span<const std::int32_t> batches);

/// The model's scale for each profile gene, times a factor for each reference batch, which is
/// fitted on its sample by comparing batches type by type. Without it, a type that only one batch
/// holds would be known by that batch's platform. Collective.
compute::Matrix scales_by_batch(compute::Device& device, const Model& model, Index batch_count);

}  // namespace priorgraph::annotate
