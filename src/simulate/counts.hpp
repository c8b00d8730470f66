#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"

namespace priorgraph::simulate {

/// The counts are negative binomial, with the variance mean + mean^2 / kSize.
constexpr int kSize = 4;

/// How many genes are expected to have a count, where the means are `scale` times these.
double expected_entries(std::span<const float> means, float scale);

/// Draws rows of counts. It holds working memory, so each thread needs its own.
class CountSampler {
 public:
  explicit CountSampler(Index genes) : detected_(genes), genes_(genes) {}

  void append_row(std::span<const float> means, compute::Key key, compute::SparseRows& rows);

 private:
  std::vector<std::int32_t> detected_;
  std::vector<std::int32_t> genes_;
};

}  // namespace priorgraph::simulate
