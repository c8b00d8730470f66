#include "priorgraph/drug/graph_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/projector.hpp"
#include "priorgraph/graph/clustering.hpp"

namespace priorgraph::drug {
namespace {

using compute::Device;
using compute::Matrix;

// The features' total variance, which gives the leading components the size that the network's
// first weights and learning rate expect.
constexpr float kFeatureVariance = 64;

std::vector<Index> largest(std::span<const float> values, Index count) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, std::ssize(order));
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](Index i) { return std::pair(-values[i], i); });
  order.resize(count);
  return order;
}

/// The genes at either end of each leading component.
priors::GeneSets component_sets(const std::vector<std::string>& genes, const Matrix& loadings) {
  constexpr Index kComponents = 30;
  constexpr Index kSize = 30;
  Matrix components = transpose(loadings);
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  for (Index component = 0; component < std::min(kComponents, components.rows); ++component) {
    for (const char* end : {"high", "low"}) {
      sets.push_back({fmt::format("component {} {}", component + 1, end), {}});
      for (const Index gene : largest(components.row(component), kSize))
        sets.back().second.push_back(genes[gene]);
      for (float& loading : components.row(component)) loading = -loading;
    }
  }
  return priors::make_gene_sets(std::move(sets));
}

Matrix fit_loadings(Device& device, const GraphTraining& training, Index components) {
  Matrix weighted = training.features;
  compute::scale_columns(weighted, training.gene_weights);
  Matrix loadings = features::principal_components(device, weighted, components).loadings;
  for (Index gene = 0; gene < loadings.rows; ++gene) {
    for (float& loading : loadings.row(gene))
      loading *= training.gene_weights[gene] * std::sqrt(kFeatureVariance);
  }
  return loadings;
}

std::vector<priors::SetScorer> choose_channels(Device& device, const GraphTraining& training,
                                               const Matrix& loadings, const Priors& priors,
                                               parallel::Log& log) {
  constexpr Index kSeedGenes = 300;
  const std::vector<std::string>& genes = training.genes.front().names;
  const auto near_relevant_genes = [&] {
    return priors::coexpression_sets(device, genes, loadings,
                                     largest(training.gene_weights, kSeedGenes));
  };
  return {
      priors::choose_sets(kChannelNames[0], priors[0], training.genes, near_relevant_genes, log),
      priors::choose_sets(
          kChannelNames[1], priors[1], training.genes,
          [&] { return component_sets(genes, loadings); }, log)};
}

/// The points among which graph::find_neighbours searches for a channel.
Matrix view_of(Matrix expression, Matrix channel, float channel_weight) {
  compute::normalise_rows(expression);
  compute::normalise_rows(channel, channel_weight);
  return join_columns(expression, channel);
}

learn::Network train_network(Device& device, graph::CellGraphs graphs, const Matrix& coordinates,
                             const Matrix& scores, const GraphModelOptions& options) {
  learn::Targets targets{.values = scores, .weights = Matrix(scores.rows, scores.columns, 1)};
  Index measured = std::ssize(scores.values);
  for (std::size_t i = 0; i < scores.values.size(); ++i) {
    if (!std::isnan(scores.values[i])) continue;
    targets.values.values[i] = targets.weights.values[i] = 0;
    --measured;
  }
  learn::TrainingOptions training = options.training;
  // The loss is a mean over the measured pairs, whereas a prior does not weaken as drugs are added.
  training.weight_decay = 2 * options.penalty * kFeatureVariance / std::max<Index>(measured, 1);
  learn::Trainer trainer(device, std::move(graphs), coordinates, targets, learn::Head::kRegress,
                         scores.columns, training);
  while (trainer.epochs_done() < trainer.epochs()) trainer.run_epoch();
  return trainer.state().network;
}

}  // namespace

compute::SparseRows aucell_weights(Device& device, const GraphModel& model,
                                   const Matrix& features) {
  compute::SparseRows raised{.columns = features.columns};
  for (Index i = 0; i < features.rows; ++i) {
    for (std::int32_t gene = 0; gene < features.columns; ++gene) {
      if (features(i, gene) > 0) raised.push(gene, features(i, gene));
    }
    raised.end_row();
  }
  return priors::rank_weights(device, raised, model.tie_order);
}

GraphFit fit_graph_model(Device& device, const GraphTraining& training, const Priors& priors,
                         const GraphModelOptions& options, parallel::Log& log) {
  const parallel::Log::Stage reducing(log, "components");
  GraphFit fit{{.loadings = fit_loadings(device, training, options.components),
                .tie_order = priors::tie_order(training.genes.front().names),
                .neighbours = graph::neighbour_count(options.graph, training.features.rows),
                .channel_weight = options.graph.search.channel_weight,
                .loop_weight = options.graph.loop_weight,
                .branch_share = options.branch_share}};
  GraphModel& model = fit.model;
  const Matrix coordinates = multiply(device, training.features, model.loadings);

  const parallel::Log::Stage scoring(log, "gene sets");
  fit.sets = choose_channels(device, training, model.loadings, priors, log);
  const compute::SparseRows weights = aucell_weights(device, model, training.features);
  std::vector<Matrix> channels;
  for (const priors::SetScorer& sets : fit.sets) {
    model.channels.push_back(priors::fit_channel(device, weights, sets));
    channels.push_back(features::project(device, weights, model.channels.back()));
    model.views.push_back(view_of(coordinates, channels.back(), model.channel_weight));
  }
  graph::CellGraphs graphs = graph::build_cell_graphs(device, coordinates, std::move(channels),
                                                      training.keys, options.graph, log);

  const parallel::Log::Stage learning(log, "network");
  model.network = train_network(device, graphs, coordinates, training.scores, options);
  model.anchors = make_anchors(device, model.network, learn::to_branches(device, std::move(graphs)),
                               coordinates);
  return fit;
}

Matrix predict(Device& device, const GraphModel& model, const Matrix& features) {
  const Matrix coordinates = multiply(device, features, model.loadings);
  const compute::SparseRows weights = aucell_weights(device, model, features);
  std::vector<compute::Dense<Index>> neighbours;
  for (std::size_t channel = 0; channel < model.channels.size(); ++channel) {
    const Matrix points =
        view_of(coordinates, features::project(device, weights, model.channels[channel]),
                model.channel_weight);
    const Matrix& view = model.views[channel];
    neighbours.push_back(graph::nearest_rows(device, lend(device, points), view,
                                             std::min(model.neighbours, view.rows)));
  }
  const learn::Outputs outputs = predict_attached(device, model.network, model.anchors, neighbours,
                                                  model.loop_weight, coordinates);
  return blend(outputs.own, outputs.graph, model.branch_share);
}

}  // namespace priorgraph::drug
