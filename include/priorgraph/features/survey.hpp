#pragma once

#include <optional>
#include <string>
#include <vector>

#include "priorgraph/features/dataset.hpp"

namespace priorgraph::features {

/// What an expression file holds.
struct FileSurvey {
  std::string format;
  /// The main one first, to which the next fields refer, as stored.
  std::vector<std::string> matrices;
  Index cells = 0;
  Index features = 0;
  double sum = 0;
  std::string first_cell;
  std::string first_feature;
  std::vector<std::string> cell_columns;
  std::vector<std::string> gene_columns;

  /// What a run would take, if anything.
  std::optional<Dataset> used;
  /// Why cells could not be annotated from it; empty if they could.
  std::string problem;
};

/// Reads all of the main matrix and of the one that a run would take, so damage anywhere in them
/// is an InputError. Collective.
FileSurvey survey_file(const parallel::Comm& comm, const std::string& path, DatasetOptions options,
                       parallel::Log& log);

}  // namespace priorgraph::features
