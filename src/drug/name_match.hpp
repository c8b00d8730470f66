#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/io/table.hpp"

namespace priorgraph::drug {

struct NameMatch {
  /// For each name, its position among the targets, or -1.
  std::vector<Index> targets;
  /// Distinct targets that were named.
  Index found = 0;
  /// Those among them that are spelled differently, as "name = target".
  std::vector<std::string> respelled;
};

/// Matches names exactly, and then what is left on both sides without regard to case, punctuation
/// and the prefixes that R and GDSC put before numbers. That second step never picks among several
/// candidates: T-T and TT are different cell lines.
NameMatch match_names(std::span<const std::string> names, std::span<const std::string> targets);

struct ColumnMatch : NameMatch {
  std::size_t column = 0;
};

std::vector<std::string> column_of(const io::Table& table, std::size_t column);

/// The column that names the most targets; `preferred` wins a tie.
ColumnMatch match_best_column(const io::Table& table, std::span<const std::string> targets,
                              std::size_t preferred = 0);

}  // namespace priorgraph::drug
