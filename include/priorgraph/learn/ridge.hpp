#pragma once

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::learn {

struct RidgePredictions {
  /// One row for each query.
  compute::Matrix queries;
  /// Each measured training value as predicted without its row, in closed form; NaN elsewhere.
  compute::Matrix left_out;
};

/// Ridge regression with an intercept. Each response is fitted on the rows where it is not NaN,
/// with the penalty that predicts them best when each is left out. Features are standardised.
/// Memory grows with the square of the training rows. Rank-local.
RidgePredictions ridge_regression(compute::Device& device, const compute::Matrix& features,
                                  const compute::Matrix& responses, const compute::Matrix& queries);

}  // namespace priorgraph::learn
