#pragma once

#include <string>
#include <vector>

#include "priorgraph/drug/model.hpp"

namespace priorgraph::drug {

/// For each drug, the gene sets of each channel whose activity goes most with its response in the
/// training samples, in either direction. One entry of each list for each such link.
struct PathwayLinks {
  std::vector<Index> drugs;
  /// Into kChannelNames.
  std::vector<Index> channels;
  std::vector<std::string> sets;
  std::vector<Index> set_sizes;
  /// Of the AUCell score with the response's normal score.
  std::vector<float> correlations;
};

/// A model with all that is needed to apply it to another file.
struct TrainedModel {
  Model model;
  features::GeneNames genes;
  bool centred = false;
  bool single_cells = false;
  Unit unit = Unit::kNone;
  std::vector<Drug> drugs;
  /// For each drug.
  std::vector<Index> training_samples;
  std::vector<float> inner_correlation;
  PathwayLinks pathways;
};

/// On the whole panel, with a device of one rank.
TrainedModel train(compute::Device& device, const Panel& panel, const Priors& priors,
                   const ModelOptions& options, parallel::Log& log);

io::Parts to_parts(const TrainedModel& trained);
/// Throws InputError for any other kind of model, or one whose parts do not fit together.
TrainedModel from_parts(const io::Parts& parts);

}  // namespace priorgraph::drug
