#pragma once

#include <string>
#include <vector>

#include "priorgraph/features/dataset.hpp"
#include "priorgraph/simulate/atlas.hpp"

namespace priorgraph::simulate {

/// What a simulation takes from a real file. The same at any number of ranks.
struct Likeness {
  /// As the file spells and orders them, with repeats merged.
  std::vector<io::NameColumn> genes;
  /// For extend_atlas.
  std::vector<CellType> types;
  /// The mean number of genes that a cell expresses.
  double expressed = 0;
};

/// Streams the file once. `labels` is as for features::read_factor. Collective.
Likeness measure_likeness(const parallel::Comm& comm, const features::Dataset& dataset,
                          const std::string& labels, parallel::Log& log);

}  // namespace priorgraph::simulate
