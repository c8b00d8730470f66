#pragma once

#include <vector>

#include "priorgraph/compute/matrix.hpp"

/// Models are fitted to each drug's normal scores, the normal quantiles of its ranks. Fitted IC50s
/// have long tails, far beyond the doses tested, that would otherwise dominate a squared error.
namespace priorgraph::drug {

/// The share of measurements that an interval should hold.
constexpr double kCoverage = 0.9;

struct Estimate {
  float predicted;
  float low;
  float high;
};

/// From scores back to responses. Each matrix has a row for each drug, over a grid of scores.
struct ResponseScale {
  /// The response that has each score.
  compute::Matrix quantiles;
  /// The mean response where that score is predicted.
  compute::Matrix expected;
  /// The standard deviation of the error of a predicted score.
  std::vector<float> errors;

  /// NaN for a drug without training values, or a score of NaN.
  Estimate estimate(Index drug, float score) const;
};

/// Samples by drugs, with NaN for gaps, as are the arguments below.
compute::Matrix normal_scores(const compute::Matrix& responses);

/// `held_out` holds scores that were predicted without the sample's own responses.
ResponseScale fit_response_scale(const compute::Matrix& responses, const compute::Matrix& scores,
                                 const compute::Matrix& held_out);

}  // namespace priorgraph::drug
