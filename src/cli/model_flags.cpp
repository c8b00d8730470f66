#include "model_flags.hpp"

#include "marker_flags.hpp"

namespace priorgraph::cli {

void ModelFlags::declare(Flags& flags) {
  graph::GraphOptions& graph = options.graph;
  learn::TrainingOptions& training = options.training;
  flags.group("Model")
      .add("method", &options.method, "the graph network, or one of gCAnno's classifiers",
           {.choices = {"graph", "svm", "bayes"}})
      .add("sample-cells", &options.sample_cells,
           "cells that fit the components and stay in the model; 0 is 4000, or 40 a type")
      .add("components", &options.components,
           "the network's input width; 0 is 46, or 62 above 36 types", {.most = 500})
      .add("channels WHICH", &options.channels, "both, pathway, ligand-receptor or none",
           {.choices = {"both", "pathway", "ligand-receptor", "none"}})
      .add("random-sets", &options.random_sets, "as a control, give the gene sets random genes");
  flags.group("Graphs")
      .add("neighbours", &graph.neighbours, "k, the most that a cell has",
           {.least = 1, .most = 1000})
      .add("neighbour-share X", &graph.neighbour_share, "k is at most this share of the cells",
           {.most = 1})
      .add("channel-weight X", &graph.search.channel_weight,
           "of gene sets in a channel's view, beside expression at 1",
           {.least = 0.01, .most = 1000})
      .add("search-cells", &graph.search.candidates,
           "about how many cells each is compared with; up to twice as many are "
           "searched exactly",
           {.least = 64, .most = 1e12})
      .add("walks", &graph.walks.walks, "random walks from each cell; 0 for no PPMI",
           {.most = 1000})
      .add("walk-steps", &graph.walks.steps, "steps of a walk", {.least = 1, .most = 2});
  flags.group("Network")
      .add("hidden", &training.hidden, "width of the first layer", {.least = 1, .most = 1024})
      .add("embedding-width", &training.embedding,
           "width of the second; 0 is 16, or 32 above 24 types", {.most = 1024})
      .add("steps", &training.steps, "the fewest optimiser steps", {.least = 1, .most = 1e6})
      .add("epochs", &training.epochs, "the fewest passes over the cells",
           {.least = 1, .most = 1e6})
      .add("batch-cells", &training.batch_cells, "cells in a training batch",
           {.least = 256, .most = 1e12})
      .add("learning-rate X", &training.learning_rate, "Adam's", {.least = 1e-6, .most = 1})
      .add("weight-decay X", &training.weight_decay, "L2 penalty", {.most = 10})
      .add("dropout X", &training.loss.dropout, "after the first layer", {.most = 0.9})
      .add("alpha X", &training.loss.alpha, "the loss's share that is not reconstruction",
           {.least = 0.01, .most = 1})
      .add("ppmi-weight X", &training.loss.consistency_weight, "of the PPMI branches' loss",
           {.most = 100})
      .add("own-share X", &options.own_share, "of the own-features path in the network's output",
           {.most = 1})
      .add("discriminant-weight X", &options.discriminant_weight,
           "of the discriminant, beside the network; 0 for none", {.most = 1000})
      .add("smoothing X", &options.smoothing,
           "share of a cell's probabilities from its mutual neighbours", {.most = 1});
  flags.group("SVM and Bayes")
      .add("svm-cost X", &options.svm.cost, "C; higher fits the reference more closely",
           {.least = 1e-4, .most = 1000})
      .add("bayes-table", &options.bayes_table,
           "each type's shares of cells, or the published binary table of markers",
           {.choices = {"shares", "markers"}})
      .add("bayes-threshold X", &options.bayes.threshold,
           "a gene is on above this fraction of its highest type mean", {.most = 10});
  declare_marker_flags(flags, options.markers);
}

annotate::ModelOptions ModelFlags::seeded(compute::Key seed) const {
  annotate::ModelOptions all = options;
  all.seed = all.graph.seed = all.training.seed = seed;
  return all;
}

Flags ModelSettings::declared() {
  Flags flags;
  model.declare(flags);
  flags.add("seed", &seed, "");
  return flags;
}

std::vector<std::string> ModelSettings::arguments() { return declared().arguments(); }

void ModelSettings::apply(const std::vector<std::string>& arguments) {
  declared().parse(arguments, {});
}

void declare_query_flags(Flags& flags, annotate::QueryOptions& options) {
  flags.group("Query")
      .add("unknown-threshold X", &options.unknown_threshold, "cells of higher novelty are Unknown",
           {.least = -1e6, .most = 1e6})
      .add("no-alignment", &options.no_alignment,
           "do not correct for the query's platform or batches")
      .add("graph-cells", &options.graph_cells, "a larger query gets graphs in parts of this size",
           {.least = 1000, .most = 1e15});
}

}  // namespace priorgraph::cli
