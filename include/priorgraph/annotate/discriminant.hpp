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
  /// For each type, how much of its squared distance from the others is the error of its centroid.
  std::vector<float> uncertainty;
  /// What scores must be stretched by to serve as log odds. They are in units of the distance
  /// between typical types, so it is high where many are close relatives, and low where none
  /// separate well.
  float sharpness = 1;

  /// How much closer the types' relatives are than in a reference of a few distinct ones.
  float closeness() const { return sharpness > 1 ? sharpness : 1; }

  /// The plain mean of the centroids.
  std::vector<float> centre() const;
};

/// From a sample. For each type, `weights` has that of a cell in the sample, so that all sum to 1,
/// and `cells` the number that its centroid will rest on. Collective.
Discriminant fit_discriminant(compute::Device& device, const compute::SparseRows& profiles,
                              std::span<const std::int32_t> labels, std::span<const float> weights,
                              std::span<const Index> cells);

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

Scorer make_scorer(compute::Device& device, const Discriminant& discriminant);

/// The sharpness that labelled profiles call for, when each is scored against centroids from the
/// half of the reference that it is not in. `centroids` has the types' rows for half 0, then for
/// half 1; a row of zeros takes the discriminant's own. Collective.
float held_out_sharpness(compute::Device& device, const Discriminant& discriminant,
                         const compute::Matrix& centroids, const compute::SparseRows& profiles,
                         std::span<const std::int32_t> labels,
                         std::span<const std::int32_t> halves);

}  // namespace priorgraph::annotate
