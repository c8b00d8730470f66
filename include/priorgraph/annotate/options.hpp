#pragma once

#include <string>

#include "priorgraph/learn/naive_bayes.hpp"
#include "priorgraph/learn/svm.hpp"
#include "priorgraph/learn/trainer.hpp"
#include "priorgraph/markers/markers.hpp"

namespace priorgraph::annotate {

/// Everything that shapes a model. A model file remembers them.
struct ModelOptions {
  /// "graph", "svm" or "bayes".
  std::string method = "graph";
  /// The cells that projections are fitted on, and that the model keeps for refitting. 0 is 4,000,
  /// or 40 a type if that is more.
  Index sample_cells = 0;
  /// The network's input width. 0 is 46, or more for many types.
  Index components = 0;
  /// "both", "pathway", "ligand-receptor" or "none".
  std::string channels = "both";
  /// Replaces the given gene sets with random ones of the same sizes, as a control.
  bool random_sets = false;
  graph::GraphOptions graph;
  /// A strong decay keeps the network from leaning on what only the reference's platform shows.
  learn::TrainingOptions training{.weight_decay = 1e-2F};
  /// The own-features path's share in the network's probabilities.
  float own_share = 0.5F;
  /// What the discriminant's scores are multiplied by, when added to the network's log
  /// probabilities.
  float discriminant_weight = 15;
  /// The share of a cell's probabilities that comes from its mutual neighbours; less where the
  /// reference has many close relatives.
  float smoothing = 0.5F;
  markers::MarkerOptions markers;
  learn::SvmOptions svm;
  learn::BayesOptions bayes;
  /// "shares" fits Bayes to the cells; "markers" takes the published binary table instead.
  std::string bayes_table = "shares";
  compute::Key seed = 0;

  bool uses_network() const { return method == "graph"; }
};

struct QueryOptions {
  bool no_alignment = false;
  /// Cells of higher novelty are Unknown.
  float unknown_threshold = 0.95F;
  /// A larger query is split into parts of about this size, each with its own graphs, so that
  /// memory stays bounded.
  Index graph_cells = 150000;
  bool keep_probabilities = false;
};

}  // namespace priorgraph::annotate
