#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::features {

/// x -> x * loadings - offset
struct Projection {
  /// Genes by components.
  compute::Matrix loadings;
  std::vector<float> offset;
  /// Of fitted components: the sum of squares of the fitted rows' scores on each.
  std::vector<double> squares;
};

/// The leading principal components of all ranks' rows, by randomised subspace iteration (Halko,
/// Martinsson and Tropp 2011). Components beyond the data's rank are zero. Collective.
///
/// With `mixing` (scores by genes), they are the components of the scores rows * mixing', which
/// are never formed; the projection still starts from the genes.
Projection principal_components(compute::Device& device, const compute::SparseRows& rows,
                                Index count, const compute::SparseRows* mixing = nullptr);
Projection principal_components(compute::Device& device, const compute::Matrix& rows, Index count);

/// The same for each row less its group's row of `centres`, times the root of its group's weight.
/// The rows stay sparse. The offset is empty. Collective.
Projection components_about(compute::Device& device, const compute::SparseRows& rows,
                            std::span<const std::int32_t> groups, const compute::Matrix& centres,
                            std::span<const float> weights, Index count);

}  // namespace priorgraph::features
