#pragma once

#include "priorgraph/learn/linear_classifier.hpp"

namespace priorgraph::learn {

struct BayesOptions {
  /// A feature is on above this fraction of its highest class mean. At 0, mere detection counts,
  /// which depends far more on sequencing depth.
  float threshold = 0.75F;
  /// Added to each class's shares of cells with a feature on, and with it off.
  float smoothing = 0.02F;
};

/// Bernoulli naive Bayes with equal priors, from a table of classes by features with entries in
/// [0, 1]. It is scikit-learn's BernoulliNB(alpha=smoothing) with each row as one sample.
LinearClassifier bayes_from_table(const compute::Matrix& table, std::vector<float> thresholds,
                                  float smoothing);

/// Fits the table to examples, as the share of each class in which a feature is on. Collective.
LinearClassifier fit_bayes(compute::Device& device, const Examples& mine,
                           const BayesOptions& options);

}  // namespace priorgraph::learn
