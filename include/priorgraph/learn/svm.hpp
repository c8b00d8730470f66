#pragma once

#include "priorgraph/learn/linear_classifier.hpp"

namespace priorgraph::learn {

struct SvmOptions {
  /// C, for rows of unit length. Lower values spread the weight over more features, which carries
  /// over better to other platforms; higher ones fit the reference more closely.
  float cost = 0.2F;
  /// The largest projected gradient of the dual that counts as converged.
  float tolerance = 1e-3F;
  int most_passes = 200;
  int calibration_folds = 5;
  /// No further folds are fitted once this many cells have been held out.
  Index calibration_cells = 1000;
};

/// One linear machine for each class against the rest, calibrated on held-out margins.
///
/// The problem is that of scikit-learn's LinearSVC(class_weight="balanced"): squared hinge loss, a
/// penalised bias, and a class's own cells weighted by the inverse of its size. Every rank holds
/// all the examples and fits a share of the machines. Collective.
LinearClassifier fit_svm(compute::Device& device, const Examples& mine, const SvmOptions& options);

}  // namespace priorgraph::learn
