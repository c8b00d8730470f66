#pragma once

#include <string>

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::features {

/// What a matrix's values are. The logs are of 1 + x. `scaled` values, such as z-scores, can be
/// negative and cannot be turned back into expression.
enum class Scale { counts, tpm, log, log2, log10, scaled };

/// The enumerator's name, as flags and run.json spell it.
std::string scale_name(Scale scale);
/// Throws InputError for an unknown name.
Scale parse_scale(const std::string& name);
/// The natural log of a log scale's base; 0 for the others.
double log_of_base(Scale scale);

struct DetectedScale {
  Scale scale = Scale::counts;
  /// The values are logs, but nothing in them shows the base.
  bool base_assumed = false;
  /// The reason, for the log.
  std::string evidence;
};

/// Tells the scale from a sample of cells, with finite values and genes only.
DetectedScale detect_scale(const compute::SparseRows& sample);

}  // namespace priorgraph::features
