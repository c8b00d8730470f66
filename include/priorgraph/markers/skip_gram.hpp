#pragma once

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::markers {

struct SkipGramOptions {
  /// At most; the optimum needs no more dimensions than there are contexts.
  int dimensions = 128;
  /// Negative samples for each observed pair.
  float negatives = 5;
  int steps = 30;
  /// Holds rarely visited nodes back, as a few epochs of stochastic training do. Higher values
  /// favour strongly expressed markers, and lower ones exclusive markers.
  float decay = 0.8F;
};

struct Embedding {
  compute::Matrix nodes;
  compute::Matrix contexts;
};

/// The weight of (|nodes|^2 + |contexts|^2) / 2 in the loss. It is scaled to the counts and their
/// shape, so that one `decay` suits any number of types.
float decay_weight(const compute::Matrix& counts, float decay);

/// Minimises the skip-gram loss with negative sampling (Mikolov et al. 2013), summed over `counts`
/// of nodes by contexts, with the negatives at their expected number. Each context's log odds for
/// an average node are added to its inner products, so such a node lies at the origin. Always on
/// the CPU, so that the genes do not depend on the device. Rank-local.
Embedding fit_skip_gram(const compute::Matrix& counts, const SkipGramOptions& options);

}  // namespace priorgraph::markers
