#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"

/// Matrices are samples by drugs. A pair counts where it is both measured and predicted.
namespace priorgraph::evaluate {

/// For one sample or one drug. Correlations need ten pairs.
struct Agreement {
  Index pairs = 0;
  double spearman = NAN;
  double pearson = NAN;
  double rmse = NAN;
};

/// A figure that does not apply is NaN.
struct RegressionMetrics {
  /// Across drugs, averaged over samples. The drugs' different means make these high for any model.
  double line_spearman;
  double line_pearson;
  /// The same, with the training mean taken from both sides.
  double line_spearman_centred;
  /// Across samples, averaged over drugs. The training mean is taken from the predictions, as it
  /// differs between folds in the direction opposite to the held-out samples.
  double drug_spearman;
  double drug_pearson;
  double rmse;
  /// Of the calls, with sensitive as the positive class.
  double call_accuracy;
  double call_f1;
  std::vector<Agreement> samples;
  std::vector<Agreement> drugs;
};

/// `training_means` holds each drug's mean in the training part of the sample's fold. A response
/// under its drug's threshold, which may be NaN, is sensitive.
RegressionMetrics score_responses(const compute::Matrix& measured, const compute::Matrix& predicted,
                                  const compute::Matrix& training_means,
                                  std::span<const double> thresholds);

/// The share of measured values inside their intervals.
double coverage(const compute::Matrix& measured, const compute::Matrix& low,
                const compute::Matrix& high);

}  // namespace priorgraph::evaluate
