#include "priorgraph/learn/linear_classifier.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::learn {
namespace {

using compute::Matrix;

// The mean of some scores under their softmax.
double expected_score(std::span<const float> scores, float sharpness) {
  const float top = std::ranges::max(scores);
  double total = 0;
  double weighted = 0;
  for (const float score : scores) {
    const double odds = std::exp(sharpness * (score - top));
    total += odds;
    weighted += odds * score;
  }
  return weighted / total;
}

}  // namespace

Examples gather_examples(const parallel::Comm& comm, const Examples& mine) {
  const std::vector<std::int32_t> labels = comm.gather_all(mine.labels);
  const std::vector<compute::Key> keys = comm.gather_all(mine.keys);
  std::vector<Index> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return std::pair(labels[i], keys[i]); });
  Examples all{.features = compute::select_rows(compute::gather_rows(comm, mine.features), order),
               .classes = mine.classes};
  for (const Index i : order) {
    all.labels.push_back(labels[i]);
    all.keys.push_back(keys[i]);
  }
  return all;
}

compute::SparseRows binarise(const compute::SparseRows& features,
                             std::span<const float> thresholds) {
  compute::SparseRows on{.columns = features.columns};
  for (Index i = 0; i < features.rows(); ++i) {
    for (Index at = features.offsets[i]; at < features.offsets[i + 1]; ++at) {
      if (features.values[at] > thresholds[features.indices[at]]) on.push(features.indices[at], 1);
    }
    on.end_row();
  }
  return on;
}

Matrix class_scores(compute::Device& device, const LinearClassifier& classifier,
                    const compute::SparseRows& features) {
  Matrix scores = classifier.thresholds.empty()
                      ? compute::multiply(device, features, classifier.weights)
                      : compute::multiply(device, binarise(features, classifier.thresholds),
                                          classifier.weights);
  for (Index i = 0; i < scores.rows; ++i) {
    std::ranges::transform(scores.row(i), classifier.bias, scores.row(i).begin(), std::plus{});
  }
  return scores;
}

Matrix class_probabilities(compute::Device& device, const LinearClassifier& classifier,
                           const compute::SparseRows& features) {
  Matrix scores = class_scores(device, classifier, features);
  for (float& score : scores.values) score *= classifier.sharpness;
  const auto values = compute::upload(device, std::move(scores));
  device.run(values.rows, compute::kernel::Softmax{values});
  return compute::download(device, values);
}

float fit_sharpness(const Matrix& scores, std::span<const std::int32_t> labels) {
  if (scores.rows == 0 || scores.columns < 2) return 1;
  const double doubt = 1.0 / (scores.rows + 2);
  double observed = 0;
  for (Index i = 0; i < scores.rows; ++i) {
    const double own = scores(i, labels[i]);
    const double others = std::accumulate(scores.row(i).begin(), scores.row(i).end(), -own);
    observed += (1 - doubt) * own + doubt * others / (scores.columns - 1);
  }
  // The likelihood peaks where the expected scores, which rise with sharpness, meet the observed.
  float low = 1e-3F;
  float high = 1e3F;
  while (high > 1.002F * low) {
    const float middle = std::sqrt(low * high);
    std::vector<double> by_row(scores.rows);
    parallel::for_blocks(scores.rows, 256, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i)
        by_row[i] = expected_score(scores.row(i), middle);
    });
    const double expected = std::accumulate(by_row.begin(), by_row.end(), 0.0);
    (expected < observed ? low : high) = middle;
  }
  return low;
}

void put_classifier(io::Parts& parts, const std::string& name, const LinearClassifier& classifier) {
  parts.put(name + "/thresholds", classifier.thresholds);
  parts.put(name + "/weights", classifier.weights);
  parts.put(name + "/bias", classifier.bias);
  parts.put(name + "/sharpness", classifier.sharpness);
}

LinearClassifier get_classifier(const io::Parts& parts, const std::string& name, Index features,
                                Index classes) {
  LinearClassifier classifier{
      parts.get<std::vector<float>>(name + "/thresholds"), parts.get<Matrix>(name + "/weights"),
      parts.get<std::vector<float>>(name + "/bias"), parts.get<float>(name + "/sharpness")};
  parts.require((classifier.thresholds.empty() || std::ssize(classifier.thresholds) == features) &&
                    classifier.weights.rows == features && classifier.weights.columns == classes &&
                    std::ssize(classifier.bias) == classes,
                name);
  return classifier;
}

}  // namespace priorgraph::learn
