#include "priorgraph/drug/model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/learn/gap_fill.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using compute::Key;
using compute::Matrix;

constexpr Index kInnerFolds = 3;

// A group should stay whole, or its cells vouch for each other and intervals are too narrow. But a
// treatment given to only one or two samples would then have nothing to be predicted from.
bool can_keep_groups_whole(const Panel& panel, std::span<const Index> rows, parallel::Log& log) {
  if (panel.groups.codes.empty()) return false;
  const Matrix& responses = panel.responses.values;
  Index well_spread = 0;
  for (Index drug = 0; drug < responses.columns; ++drug) {
    std::set<Index> units;
    for (const Index row : rows) {
      const std::int32_t group = panel.groups.codes[row];
      if (!std::isnan(responses(row, drug))) units.insert(group < 0 ? -1 - row : group);
      if (std::ssize(units) == kInnerFolds) break;
    }
    well_spread += std::ssize(units) == kInnerFolds ? 1 : 0;
  }
  if (2 * well_spread >= responses.columns) return true;
  log.warn(
      "most drugs were measured in under three groups, so intervals leave out how groups differ");
  return false;
}

// Runs of sorted keys, so that leaving out one sample hardly changes the others' folds.
std::vector<std::int32_t> inner_folds(const Panel& panel, std::span<const Index> rows, bool grouped,
                                      Key seed) {
  std::vector<Key> keys;
  std::map<Key, std::int32_t> fold_of_key;
  for (const Index row : rows) {
    const std::int32_t group = grouped ? panel.groups.codes[row] : -1;
    keys.push_back(compute::mix(
        seed, group < 0 ? panel.keys[row] : compute::key_of(panel.groups.levels[group])));
    fold_of_key[keys.back()];
  }
  const Index count = std::ssize(fold_of_key);
  if (count < kInnerFolds) throw InputError("the training samples have under three distinct names");
  for (Index place = 0; auto& entry : fold_of_key) entry.second = place++ * kInnerFolds / count;
  std::vector<std::int32_t> folds(keys.size());
  std::ranges::transform(keys, folds.begin(), [&](Key key) { return fold_of_key[key]; });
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

Matrix first_rows(const Matrix& matrix, Index count) {
  Matrix first(count, matrix.columns);
  std::copy_n(matrix.values.begin(), first.values.size(), first.values.begin());
  return first;
}

learn::KernelFit fit_kernel_part(compute::Device& device, const Matrix& features,
                                 const Matrix& scores, std::span<const std::int32_t> folds) {
  const Matrix filled = learn::fill_gaps(device, scores);
  learn::KernelFit fit = learn::fit_kernel_model(device, features, filled, folds);
  const std::vector<float> factors = stretch_factors(scores, filled, fit.held_out);
  for (Matrix* matrix : {&fit.model.radial, &fit.model.linear, &fit.held_out})
    compute::scale_columns(*matrix, factors);
  return fit;
}

/// The scores of the first `count` rows, each from a network that saw none of its fold.
Matrix held_out_of_network(compute::Device& device, const GraphTraining& all,
                           std::span<const std::int32_t> folds, Index count, const Priors& priors,
                           const GraphModelOptions& options) {
  Matrix held_out(count, all.scores.columns);
  for (std::int32_t fold = 0; fold < kInnerFolds; ++fold) {
    std::vector<Index> training;
    std::vector<Key> keys;
    std::vector<Index> wanted;
    for (Index i = 0; i < all.scores.rows; ++i) {
      if (folds[i] != fold) {
        training.push_back(i);
        keys.push_back(all.keys[i]);
      } else if (i < count) {
        wanted.push_back(i);
      }
    }
    parallel::Log silent;
    const GraphFit fit =
        fit_graph_model(device,
                        {select_rows(all.features, training), all.genes, all.gene_weights, keys,
                         select_rows(all.scores, training)},
                        priors, options, silent);
    const Matrix predicted = predict(device, fit.model, select_rows(all.features, wanted));
    for (Index i = 0; i < predicted.rows; ++i)
      std::ranges::copy(predicted.row(i), held_out.row(wanted[i]).begin());
  }
  return held_out;
}

std::vector<float> column_correlations(const Matrix& a, const Matrix& b) {
  const Matrix a_columns = transpose(a);
  const Matrix b_columns = transpose(b);
  std::vector<float> correlations(a.columns);
  for (Index j = 0; j < a.columns; ++j)
    correlations[j] = compute::pearson(a_columns.row(j), b_columns.row(j));
  return correlations;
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
  const Index seen = std::min(kMostKernelSamples, features.rows);
  const auto seen_rows = std::span(order).first(seen);
  const Matrix seen_scores = first_rows(scores, seen);
  const bool grouped = can_keep_groups_whole(panel, seen_rows, log);
  learn::KernelFit kernel = fit_kernel_part(device, first_rows(features, seen), seen_scores,
                                            inner_folds(panel, seen_rows, grouped, options.seed));
  model.kernel = std::move(kernel.model);

  std::vector<Key> keys(order.size());
  std::ranges::transform(order, keys.begin(), [&](Index row) { return panel.keys[row]; });
  const features::GeneNames genes = names_of(panel.genes, model.scaling.chosen);
  const GraphTraining training{features, genes, model.kernel.weights, keys, scores};
  GraphModelOptions network = options.network;
  network.graph.seed = network.training.seed = options.seed;
  GraphFit graph = fit_graph_model(device, training, priors, network, log);
  model.graph = std::move(graph.model);
  fit.sets = std::move(graph.sets);

  const parallel::Log::Stage calibrating(log, "calibration");
  model.graph_share = 1 - (1 - options.graph_share) * seen / features.rows;
  Matrix held_out = std::move(kernel.held_out);
  // The kernel model's errors stand for those of the whole, unless the network saw more.
  if (seen < features.rows) {
    held_out = blend(
        std::move(held_out),
        held_out_of_network(device, training, inner_folds(panel, order, grouped, options.seed),
                            seen, priors, network),
        model.graph_share);
  }
  model.scale = fit_response_scale(first_rows(responses, seen), seen_scores, held_out);
  fit.inner_correlation = column_correlations(seen_scores, held_out);
  return fit;
}

Scores predict_scores(compute::Device& device, const Model& model, const Matrix& features) {
  Scores scores{predict(device, model.kernel, features), predict(device, model.graph, features)};
  scores.combined = blend(scores.kernel, scores.graph, model.graph_share);
  return scores;
}

}  // namespace priorgraph::drug
