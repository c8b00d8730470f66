#pragma once

#include <vector>

#include "priorgraph/drug/profiles.hpp"

namespace priorgraph::drug {

/// From profiles to standardised features.
struct GeneScaling {
  /// For every gene of the profiles.
  std::vector<float> means;
  std::vector<float> deviations;
  /// The genes that become features, ascending.
  std::vector<Index> chosen;
};

/// Chooses every gene that varies, unless their dense matrix would be too large; then those that
/// vary most.
GeneScaling fit_gene_scaling(const GeneMoments& moments);

/// Values are cut at three deviations, so that no single gene decides a distance. Given a limit for
/// each sample, a gene without an entry is taken to be at its usual level, but not above the limit.
compute::Matrix standardise(const GeneScaling& scaling, const compute::SparseRows& profiles,
                            std::span<const float> detection_limits = {});

}  // namespace priorgraph::drug
