#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/features/cells.hpp"

/// gCAnno's stress tests: ways of making a cross-validation harder. All are rank-local.
namespace priorgraph::evaluate {

struct StressOptions {
  /// The share of the genes, or of the single values, that is set to zero.
  double zero_share = 0;
  /// "genes" or "values".
  std::string zero_unit = "genes";
  /// "query" for the held-out cells, or "reference" for the training cells.
  std::string zero_in = "query";
  /// What the training cells of the smallest type are divided by.
  double imbalance = 1;
};

/// The cells as if those counts had been zero in their file: the genes stay listed, and each cell
/// is normalised over what is left.
features::Cells with_zeros(const features::Cells& cells, const StressOptions& options,
                           compute::Key seed);

/// Thins the ascending `rows` at random. The largest type stays whole, each smaller one keeps a
/// share that is lower by a constant factor, and the smallest 1 / `imbalance`, rounded up.
std::vector<Index> unbalanced(std::span<const Index> rows, std::span<const std::int32_t> labels,
                              Index types, double imbalance, compute::Key seed);

}  // namespace priorgraph::evaluate
