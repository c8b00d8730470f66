#include "priorgraph/learn/svm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

// Dual coordinate descent (Hsieh et al. 2008). The machines of all classes and folds see the same
// cells in the same order, so a vector register trains sixteen for the price of one.
namespace priorgraph::learn {
namespace {

constexpr Index kLanes = 16;

struct alignas(kLanes * sizeof(float)) Lanes {
  float of[kLanes];
};

// Fit 0 uses every cell, and fit f leaves out fold f. Machine m is class m % classes in fit
// m / classes.
struct Problem {
  const Examples& examples;
  const SvmOptions& options;
  // From 1; -1 for a cell that is never held out.
  std::vector<std::int32_t> folds;
  // A cell's weight in its own class's machine.
  std::vector<float> own_weights;
  // Counting the constant feature that stands for the bias.
  std::vector<float> squared_lengths;
  Index fits = 1;
};

Problem make_problem(const Examples& examples, const SvmOptions& options) {
  std::vector<Index> sizes(examples.classes);
  for (const std::int32_t label : examples.labels) ++sizes[label];
  const Index cells = examples.features.rows();
  Problem problem{examples, options};
  for (Index i = 0; i < cells; ++i) {
    const Index size = sizes[examples.labels[i]];
    const auto values = examples.features.row_values(i);
    // The cells are in order of label, so this spreads each class over the folds.
    problem.folds.push_back(size > 1 ? 1 + i % options.calibration_folds : -1);
    problem.own_weights.push_back(1.0 * cells / (examples.classes * size));
    problem.squared_lengths.push_back(
        std::inner_product(values.begin(), values.end(), values.begin(), 1.0));
  }
  const Index folds = options.calibration_folds;
  problem.fits += std::min(folds, 1 + folds * options.calibration_cells / (cells + 1));
  return problem;
}

// Sixteen machines in training.
struct Bundle {
  std::int32_t labels[kLanes];
  std::int32_t fits[kLanes];
  // One for each feature, then the bias.
  std::vector<Lanes> weights;
  // One for each cell.
  std::vector<Lanes> duals;
};

// Returns the largest projected gradient that it met.
PRIORGRAPH_VECTORISED
float run_pass(const Problem& problem, std::span<const Index> order, Bundle& bundle) {
  const compute::SparseRows& features = problem.examples.features;
  Lanes* const weights = bundle.weights.data();
  Lanes& bias = bundle.weights.back();
  const float other_ridge = 0.5F / problem.options.cost;
  float largest = 0;
  for (const Index i : order) {
    const std::int32_t* const columns = features.indices.data() + features.offsets[i];
    const float* const values = features.values.data() + features.offsets[i];
    const Index entries = features.offsets[i + 1] - features.offsets[i];
    Lanes margins = bias;
    Index at = 0;
    // Two entries at a time halve the chain of dependent additions.
    for (; at + 1 < entries; at += 2) {
      for (Index k = 0; k < kLanes; ++k) {
        margins.of[k] += values[at] * weights[columns[at]].of[k] +
                         values[at + 1] * weights[columns[at + 1]].of[k];
      }
    }
    for (Index k = 0; k < kLanes && at < entries; ++k) {
      margins.of[k] += values[at] * weights[columns[at]].of[k];
    }
    const std::int32_t label = problem.examples.labels[i];
    const std::int32_t fold = problem.folds[i];
    const float own_ridge = other_ridge / problem.own_weights[i];
    const float length = problem.squared_lengths[i];
    Lanes& duals = bundle.duals[i];
    Lanes moves;
    float violation = 0;
#pragma omp simd reduction(max : violation)
    for (Index k = 0; k < kLanes; ++k) {
      const float sign = bundle.labels[k] == label ? 1 : -1;
      const float ridge = bundle.labels[k] == label ? own_ridge : other_ridge;
      const float used = bundle.fits[k] == fold ? 0 : 1;
      const float gradient = sign * margins.of[k] - 1 + ridge * duals.of[k];
      const float change = used * std::max(-gradient / (length + ridge), -duals.of[k]);
      duals.of[k] += change;
      moves.of[k] = sign * change;
      violation = std::max(violation, std::abs(change) * (length + ridge));
    }
    if (violation == 0) continue;
    largest = std::max(largest, violation);
    for (Index k = 0; k < kLanes; ++k) bias.of[k] += moves.of[k];
    for (at = 0; at < entries; ++at) {
      const float value = values[at];
      Lanes& row = weights[columns[at]];
      for (Index k = 0; k < kLanes; ++k) row.of[k] += value * moves.of[k];
    }
  }
  return largest;
}

std::vector<Lanes> train_bundle(const Problem& problem, Index first_machine) {
  const Index classes = problem.examples.classes;
  std::vector<Index> order(problem.folds.size());
  std::iota(order.begin(), order.end(), 0);
  Bundle bundle{.weights = std::vector<Lanes>(problem.examples.features.columns + 1),
                .duals = std::vector<Lanes>(order.size())};
  for (Index k = 0; k < kLanes; ++k) {
    // Spare lanes repeat the last machine.
    const Index machine = std::min(first_machine + k, problem.fits * classes - 1);
    bundle.labels[k] = machine % classes;
    bundle.fits[k] = machine / classes;
  }
  for (int pass = 0; pass < problem.options.most_passes; ++pass) {
    for (Index i = 1; i < std::ssize(order); ++i) {
      std::swap(order[i], order[compute::uniform_below(compute::mix(pass, i), i + 1)]);
    }
    if (run_pass(problem, order, bundle) < problem.options.tolerance) break;
  }
  return std::move(bundle.weights);
}

// The weights of every bundle, one after the other.
std::vector<Lanes> train_machines(const parallel::Comm& comm, const Problem& problem) {
  const Index height = problem.examples.features.columns + 1;
  const Range bundles = comm.share((problem.fits * problem.examples.classes + kLanes - 1) / kLanes);
  std::vector<Lanes> weights(bundles.size() * height);
  parallel::for_each(bundles.size(), [&](Index i) {
    std::ranges::copy(train_bundle(problem, (bundles.begin + i) * kLanes), &weights[i * height]);
  });
  return comm.gather_all(weights);
}

LinearClassifier classifier_of(const Examples& examples, std::span<const Lanes> weights,
                               Index fit) {
  const Index features = examples.features.columns;
  LinearClassifier classifier{.weights = {features, examples.classes}};
  for (Index label = 0; label < examples.classes; ++label) {
    const Index machine = fit * examples.classes + label;
    const auto bundle = weights.subspan(machine / kLanes * (features + 1));
    for (Index j = 0; j < features; ++j) {
      classifier.weights(j, label) = bundle[j].of[machine % kLanes];
    }
    classifier.bias.push_back(bundle[features].of[machine % kLanes]);
  }
  return classifier;
}

float calibrate(compute::Device& device, const Problem& problem, std::span<const Lanes> weights) {
  const Examples& examples = problem.examples;
  compute::Matrix margins(0, examples.classes);
  std::vector<std::int32_t> labels;
  for (Index fit = 1; fit < problem.fits; ++fit) {
    std::vector<Index> held_out;
    for (Index i = 0; i < std::ssize(problem.folds); ++i) {
      if (problem.folds[i] != fit) continue;
      held_out.push_back(i);
      labels.push_back(examples.labels[i]);
    }
    const compute::Matrix scores = class_scores(device, classifier_of(examples, weights, fit),
                                                compute::select_rows(examples.features, held_out));
    margins.values.insert(margins.values.end(), scores.values.begin(), scores.values.end());
    margins.rows += scores.rows;
  }
  return fit_sharpness(margins, labels);
}

}  // namespace

LinearClassifier fit_svm(compute::Device& device, const Examples& mine, const SvmOptions& options) {
  const Examples all = gather_examples(device.comm(), mine);
  const Problem problem = make_problem(all, options);
  const std::vector<Lanes> weights = train_machines(device.comm(), problem);
  LinearClassifier classifier = classifier_of(all, weights, 0);
  classifier.sharpness = calibrate(device, problem, weights);
  return classifier;
}

}  // namespace priorgraph::learn
