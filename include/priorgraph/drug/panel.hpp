#pragma once

#include <string>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/drug/response_table.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::drug {

/// A panel is held in memory, by every rank that trains on it.
constexpr Index kMaxPanelSamples = 250'000;
constexpr Index kMaxPanelValues = 500'000'000;
constexpr Index kFewestTrainingSamples = 10;

/// Paths are empty where nothing is given.
struct PanelFiles {
  std::string expression;
  features::DatasetOptions dataset;
  std::string gene_map;
  std::string response;
  ResponseOptions response_options;
  std::string drugs;
  /// A column or table that says which sample each cell is from.
  std::string group;
};

/// The samples, cell lines or single cells, that have both expression and a response, in the order
/// of the expression file. Nothing in it is fitted across samples.
struct Panel {
  std::vector<std::string> samples;
  std::vector<compute::Key> keys;
  /// No codes where samples are independent.
  features::Factor groups;
  features::GeneNames genes;
  /// See profiles.hpp.
  compute::SparseRows profiles;
  bool centred = false;
  Responses responses;

  /// The expression file, each sample's row in it, and the names of its other rows.
  features::Dataset dataset;
  std::vector<Index> rows;
  std::vector<std::string> without_response;
};

/// Rank-local.
Panel load_panel(const PanelFiles& files, parallel::Log& log);

/// A value for each of the `samples` of a data set. `origin` is a table, whose column `title` is
/// taken if it has several, or else what features::read_factor takes. Rank-local.
features::Factor read_sample_factor(const features::Dataset& dataset,
                                    const std::vector<std::string>& samples,
                                    const std::string& origin, const std::string& title,
                                    parallel::Log& log);
/// The same, for the samples of a panel.
features::Factor read_sample_factor(const Panel& panel, const std::string& origin,
                                    const std::string& title, parallel::Log& log);

}  // namespace priorgraph::drug
