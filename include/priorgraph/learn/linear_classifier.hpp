#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/io/parts.hpp"

namespace priorgraph::learn {

/// Labelled cells with non-negative features.
struct Examples {
  compute::SparseRows features;
  /// From 0 to classes - 1.
  std::vector<std::int32_t> labels;
  /// Drawn from the cells' content; they give an order that does not depend on the ranks.
  std::vector<compute::Key> keys;
  Index classes = 0;
};

/// Every rank's examples on every rank, by label and then key. Collective; for bounded samples.
Examples gather_examples(const parallel::Comm& comm, const Examples& mine);

/// Gives the probabilities softmax(sharpness * (x weights + bias)).
struct LinearClassifier {
  /// If there are any, x is 1 where a feature exceeds its threshold and 0 elsewhere.
  std::vector<float> thresholds;
  /// Features by classes.
  compute::Matrix weights;
  std::vector<float> bias;
  float sharpness = 1;

  bool operator==(const LinearClassifier&) const = default;
};

/// Keeps the entries above their column's threshold, as 1s.
compute::SparseRows binarise(const compute::SparseRows& features,
                             std::span<const float> thresholds);

/// x weights + bias, for each row and class. Rank-local.
compute::Matrix class_scores(compute::Device& device, const LinearClassifier& classifier,
                             const compute::SparseRows& features);
compute::Matrix class_probabilities(compute::Device& device, const LinearClassifier& classifier,
                                    const compute::SparseRows& features);

/// The sharpness under which `labels` are likeliest (temperature scaling); it changes no call. As
/// in Platt's method, n labels are each doubted by 1 / (n + 2), which keeps it finite.
float fit_sharpness(const compute::Matrix& scores, std::span<const std::int32_t> labels);

void put_classifier(io::Parts& parts, const std::string& name, const LinearClassifier& classifier);
LinearClassifier get_classifier(const io::Parts& parts, const std::string& name, Index features,
                                Index classes);

}  // namespace priorgraph::learn
