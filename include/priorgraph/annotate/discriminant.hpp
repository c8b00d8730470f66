#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::annotate {

/// A linear discriminant of cell profiles.
struct Discriminant {
  /// Types by profile genes.
  compute::Matrix centroids;
  /// The directions in which cells vary within types, N, scaled so that I - N N' is proportional
  /// to the inverse of the shrunken covariance. Profile genes by directions.
  compute::Matrix noise;
};

/// `weights` has one entry for each type; the cells' weights sum to 1. Collective.
Discriminant fit_discriminant(compute::Device& device, const compute::SparseRows& profiles,
                              std::span<const std::int32_t> labels, std::span<const float> weights);

/// A profile x scores (x - centre) * weights for the types.
///
/// There is no intercept: each type's direction has the same length, so the weaker contrast of
/// another platform changes no label.
struct Scorer {
  /// The plain mean of the centroids.
  std::vector<float> centre;
  /// Profile genes by types.
  compute::Matrix weights;
  /// A type's score times its gain is 1 at its own centroid.
  std::vector<float> gain;
};

Scorer make_scorer(compute::Device& device, compute::Matrix centroids,
                   const compute::Matrix& noise);

}  // namespace priorgraph::annotate
