#include "priorgraph/drug/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/learn/gap_fill.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using compute::Key;
using compute::Matrix;

// Runs of sorted keys, so that leaving out one sample hardly changes the others' folds. A group
// stays whole, or its cells would vouch for each other and intervals would be too narrow.
std::vector<std::int32_t> inner_folds(const Panel& panel, std::span<const Index> rows, Key seed) {
  constexpr Index kFolds = 3;
  const std::vector<std::int32_t>& groups = panel.groups.codes;
  const bool grouped = !groups.empty() && std::ranges::any_of(rows, [&](Index row) {
    return groups[row] != groups[rows[0]];
  });
  std::vector<Key> keys;
  for (const Index row : rows) {
    keys.push_back(compute::mix(seed, grouped && groups[row] >= 0
                                          ? compute::key_of(panel.groups.levels[groups[row]])
                                          : panel.keys[row]));
  }
  std::vector<Key> distinct = keys;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const Index count = std::ssize(distinct);
  if (count < 2) throw InputError("the training samples all have the same name");
  std::vector<std::int32_t> folds(keys.size());
  std::ranges::transform(keys, folds.begin(), [&](Key key) {
    return (std::ranges::lower_bound(distinct, key) - distinct.begin()) * std::min(kFolds, count) /
           count;
  });
  return folds;
}

// Filled gaps lie near the mean and pull predictions towards it, the more so the fewer values a
// drug has. The factor that undoes this starts from the variance that filling lost.
std::vector<float> stretch_factors(const Matrix& scores, const Matrix& filled,
                                   const Matrix& held_out) {
  constexpr double kPriorWeight = 200;
  std::vector<float> factors(scores.columns, 1);
  for (Index drug = 0; drug < scores.columns; ++drug) {
    double count = 0, measured_squares = 0, filled_squares = 0, product = 0, predicted_squares = 0;
    for (Index i = 0; i < scores.rows; ++i) {
      filled_squares += filled(i, drug) * filled(i, drug);
      if (std::isnan(scores(i, drug))) continue;
      ++count;
      measured_squares += scores(i, drug) * scores(i, drug);
      product += scores(i, drug) * held_out(i, drug);
      predicted_squares += held_out(i, drug) * held_out(i, drug);
    }
    if (measured_squares == 0) continue;
    const double start = (measured_squares / count) / (filled_squares / scores.rows);
    factors[drug] = start * std::max(0.0, (start * product + kPriorWeight) /
                                              (start * start * predicted_squares + kPriorWeight));
  }
  return factors;
}

/// Fits the kernel model, and the way back to responses, on the first rows of the matrices.
void fit_kernel_part(compute::Device& device, const Matrix& features, const Matrix& responses,
                     const Matrix& scores, std::span<const std::int32_t> folds, ModelFit& fit) {
  std::vector<Index> first(folds.size());
  std::iota(first.begin(), first.end(), 0);
  const Matrix seen = select_rows(scores, first);
  const Matrix filled = learn::fill_gaps(device, seen);
  learn::KernelFit kernel =
      learn::fit_kernel_model(device, select_rows(features, first), filled, folds);
  const std::vector<float> factors = stretch_factors(seen, filled, kernel.held_out);
  for (Matrix* matrix : {&kernel.model.radial, &kernel.model.linear, &kernel.held_out})
    compute::scale_columns(*matrix, factors);
  fit.model.kernel = std::move(kernel.model);
  fit.model.scale = fit_response_scale(select_rows(responses, first), seen, kernel.held_out);
  const Matrix measured = transpose(seen);
  const Matrix predicted = transpose(kernel.held_out);
  for (Index drug = 0; drug < measured.rows; ++drug)
    fit.inner_correlation.push_back(compute::pearson(measured.row(drug), predicted.row(drug)));
}

features::GeneNames names_of(const features::GeneNames& genes, std::span<const Index> chosen) {
  features::GeneNames names;
  for (const io::NameColumn& naming : genes) {
    names.push_back({naming.title, {}});
    for (const Index gene : chosen) names.back().names.push_back(naming.names[gene]);
  }
  return names;
}

}  // namespace

std::vector<Index> shuffled_rows(const Panel& panel, std::span<const Index> rows, Key seed) {
  std::vector<Index> order(rows.begin(), rows.end());
  std::ranges::stable_sort(order, {},
                           [&](Index row) { return compute::mix(seed, panel.keys[row]); });
  return order;
}

ModelFit fit_model(compute::Device& device, const Panel& panel, std::span<const Index> rows,
                   const Priors& priors, const ModelOptions& options, parallel::Log& log) {
  const parallel::Log::Stage scaling(log, "scaling");
  const std::vector<Index> order = shuffled_rows(panel, rows, options.seed);
  ModelFit fit;
  Model& model = fit.model;
  const Matrix features = [&] {
    const compute::SparseRows profiles = select_rows(panel.profiles, order);
    GeneMoments moments(profiles.columns);
    moments.add(profiles);
    model.scaling = fit_gene_scaling(moments);
    return standardise(model.scaling, profiles);
  }();
  const Matrix responses = select_rows(panel.responses.values, order);
  const Matrix scores = normal_scores(responses);

  const parallel::Log::Stage regressing(log, "kernel model");
  const auto seen = std::span(order).first(std::min(kMostKernelSamples, std::ssize(order)));
  fit_kernel_part(device, features, responses, scores, inner_folds(panel, seen, options.seed), fit);
  model.graph_share =
      1 - (1 - options.graph_share) * std::sqrt(static_cast<float>(seen.size()) / order.size());

  std::vector<Key> keys(order.size());
  std::ranges::transform(order, keys.begin(), [&](Index row) { return panel.keys[row]; });
  GraphModelOptions network = options.network;
  network.graph.seed = network.training.seed = options.seed;
  GraphFit graph = fit_graph_model(
      device,
      {features, names_of(panel.genes, model.scaling.chosen), model.kernel.weights, keys, scores},
      priors, network, log);
  model.graph = std::move(graph.model);
  fit.sets = std::move(graph.sets);
  return fit;
}

Scores predict_scores(compute::Device& device, const Model& model, const Matrix& features) {
  Scores scores{predict(device, model.kernel, features), predict(device, model.graph, features)};
  scores.combined = blend(scores.kernel, scores.graph, model.graph_share);
  return scores;
}

}  // namespace priorgraph::drug
