#pragma once

#include <array>
#include <vector>

#include "priorgraph/learn/attachment.hpp"
#include "priorgraph/learn/trainer.hpp"
#include "priorgraph/priors/channels.hpp"

/// The annotator's gene-set channels, graphs and network, with a regression head.
namespace priorgraph::drug {

inline constexpr std::array kChannelNames{"pathway", "ligand-receptor"};

/// A channel without sets learns its own.
using Priors = std::array<priors::GeneSets, kChannelNames.size()>;

struct GraphModelOptions {
  Index components = 94;
  /// As in ridge regression, for features whose variances add up to 1.
  float penalty = 1.5F;
  /// What the graph branches count for, beside the path from the sample's own features.
  float branch_share = 0.4F;
  /// Neighbouring cell lines are no replicates, so a line counts about as much as all of its own.
  graph::GraphOptions graph{.loop_weight = 20};
  learn::TrainingOptions training{.embedding = 16, .steps = 40, .learning_rate = 0.035F};
};

struct GraphModel {
  /// From features to components.
  compute::Matrix loadings;
  std::vector<std::int32_t> tie_order;
  std::vector<features::Projection> channels;
  /// For each channel, the points of the training samples, among which a new one finds neighbours.
  std::vector<compute::Matrix> views;
  Index neighbours = 0;
  float channel_weight = 0;
  float loop_weight = 0;
  float branch_share = 0;
  learn::Network network;
  learn::Anchors anchors;
};

struct GraphTraining {
  const compute::Matrix& features;
  const features::GeneNames& genes;
  /// As in KernelModel.
  std::span<const float> gene_weights;
  std::span<const compute::Key> keys;
  /// Samples by drugs; the loss skips NaN.
  const compute::Matrix& scores;
};

struct GraphFit {
  GraphModel model;
  /// The sets that each channel used.
  std::vector<priors::SetScorer> sets;
};

/// These take a device of one rank.
GraphFit fit_graph_model(compute::Device& device, const GraphTraining& training,
                         const Priors& priors, const GraphModelOptions& options,
                         parallel::Log& log);
compute::Matrix predict(compute::Device& device, const GraphModel& model,
                        const compute::Matrix& features);

/// AUCell's weights. Standardised genes are ranked, so a set scores by how far above usual it is.
compute::SparseRows aucell_weights(compute::Device& device, const GraphModel& model,
                                   const compute::Matrix& features);

}  // namespace priorgraph::drug
