#pragma once

#include <span>

#include "priorgraph/annotate/discriminant.hpp"

namespace priorgraph::annotate {

/// How a query's profiles differ from the reference's.
struct Alignment {
  /// What to subtract from the profiles of each batch. Batches by profile genes.
  compute::Matrix shifts;
  /// For shifted profiles, with each type's centroid moved part of the way to its query cells.
  Scorer scorer;
};

/// Alternates between soft labels and the differences that they reveal. A shift is the mean
/// difference between a type's cells and its centroid, over the types that are present, so it does
/// not depend on the query's make-up; few cells move nothing far. Collective.
Alignment align(compute::Device& device, const Discriminant& discriminant,
                const compute::SparseRows& profiles, std::span<const std::int32_t> batches,
                Index batch_count);

/// Each batch's shift plus `centre`.
compute::Matrix origins_at(compute::Matrix shifts, std::span<const float> centre);

}  // namespace priorgraph::annotate
