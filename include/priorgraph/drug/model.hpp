#pragma once

#include <span>

#include "priorgraph/drug/gene_scaling.hpp"
#include "priorgraph/drug/graph_model.hpp"
#include "priorgraph/drug/panel.hpp"
#include "priorgraph/drug/response_scale.hpp"
#include "priorgraph/learn/kernel_model.hpp"

/// The drug model: kernel regression and the graph network, averaged. Devices have one rank.
namespace priorgraph::drug {

/// Models whose memory grows with the square of the samples take at most this many of them.
constexpr Index kMostKernelSamples = 2048;

struct ModelOptions {
  /// What the graph network counts for, where the kernel model sees every sample too.
  float graph_share = 0.25F;
  GraphModelOptions network;
  compute::Key seed = 0;
};

struct Model {
  GeneScaling scaling;
  learn::KernelModel kernel;
  GraphModel graph;
  float graph_share = 0;
  ResponseScale scale;
};

struct ModelFit {
  Model model;
  /// The sets that each channel used.
  std::vector<priors::SetScorer> sets;
  /// For each drug, how well the inner cross-validation predicted its scores.
  std::vector<float> inner_correlation;
};

/// `rows` in an order that depends on their names and the seed alone, so that the first
/// kMostKernelSamples are a random sample.
std::vector<Index> shuffled_rows(const Panel& panel, std::span<const Index> rows,
                                 compute::Key seed);

/// Fits everything on these rows of the panel, and reads no other.
ModelFit fit_model(compute::Device& device, const Panel& panel, std::span<const Index> rows,
                   const Priors& priors, const ModelOptions& options, parallel::Log& log);

/// Samples by drugs, for ResponseScale::estimate.
struct Scores {
  compute::Matrix kernel;
  compute::Matrix graph;
  compute::Matrix combined;
};

/// From standardised features. Each row's result depends on that row alone.
Scores predict_scores(compute::Device& device, const Model& model, const compute::Matrix& features);

}  // namespace priorgraph::drug
