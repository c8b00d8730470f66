#pragma once

#include <optional>
#include <string>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"

namespace priorgraph::simulate {

constexpr Index kMostTypes = 1000;

struct CellType {
  std::string name;
  /// Relative to the other types.
  double abundance = 1;
  /// Each gene's share of the transcripts.
  std::vector<float> profile;
  /// The type with which this one forms a continuum.
  std::optional<Index> sibling;
  /// The programmes that vary among this type's cells.
  std::vector<Index> programmes;
};

/// What all files that are drawn from it have in common.
struct Atlas {
  std::vector<CellType> types;
  /// The profile of the RNA that floats free of any cell.
  std::vector<float> ambient;
  /// Programmes by genes: the change in log expression for each unit of activity.
  compute::SparseRows programmes;

  Index genes() const { return std::ssize(ambient); }
};

/// Invents a tree of lineages, families and types. An atlas of more types starts with the same
/// ones.
Atlas invent_atlas(Index genes, Index types, compute::Key seed);

/// Starts from real types, with names, abundances and profiles, and makes siblings of the closest.
/// Relatives of them are invented until there are `types`.
Atlas extend_atlas(std::vector<CellType> real, Index types, compute::Key seed);

}  // namespace priorgraph::simulate
