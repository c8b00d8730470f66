#include "priorgraph/learn/naive_bayes.hpp"

#include <algorithm>
#include <cmath>

namespace priorgraph::learn {
namespace {

// Classes by features.
compute::Matrix class_means(const compute::SparseRows& features, const Examples& examples) {
  compute::Matrix means(examples.classes, features.columns);
  std::vector<Index> sizes(examples.classes);
  for (const std::int32_t label : examples.labels) ++sizes[label];
  for (Index i = 0; i < features.rows(); ++i) {
    const std::int32_t label = examples.labels[i];
    for (Index at = features.offsets[i]; at < features.offsets[i + 1]; ++at) {
      means(label, features.indices[at]) += features.values[at];
    }
  }
  for (Index label = 0; label < means.rows; ++label) {
    for (float& mean : means.row(label)) mean /= std::max<Index>(sizes[label], 1);
  }
  return means;
}

}  // namespace

LinearClassifier bayes_from_table(const compute::Matrix& table, std::vector<float> thresholds,
                                  float smoothing) {
  LinearClassifier classifier{.thresholds = std::move(thresholds),
                              .weights = {table.columns, table.rows}};
  for (Index label = 0; label < table.rows; ++label) {
    double all_off = 0;
    for (Index feature = 0; feature < table.columns; ++feature) {
      const double on = (table(label, feature) + smoothing) / (1 + 2.0 * smoothing);
      classifier.weights(feature, label) = std::log(on / (1 - on));
      all_off += std::log1p(-on);
    }
    classifier.bias.push_back(all_off);
  }
  return classifier;
}

LinearClassifier fit_bayes(compute::Device& device, const Examples& mine,
                           const BayesOptions& options) {
  const Examples all = gather_examples(device.comm(), mine);
  const compute::Matrix means = class_means(all.features, all);
  std::vector<float> thresholds(means.columns);
  for (Index label = 0; label < means.rows; ++label) {
    for (Index feature = 0; feature < means.columns; ++feature) {
      thresholds[feature] =
          std::max(thresholds[feature], options.threshold * means(label, feature));
    }
  }
  LinearClassifier classifier = bayes_from_table(
      class_means(binarise(all.features, thresholds), all), thresholds, options.smoothing);
  // Genes are not independent, so the plain posterior is far too sure of itself.
  classifier.sharpness =
      std::min(1.F, fit_sharpness(class_scores(device, classifier, all.features), all.labels));
  return classifier;
}

}  // namespace priorgraph::learn
