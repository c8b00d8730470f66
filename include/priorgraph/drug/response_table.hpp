#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/drug/drugs.hpp"
#include "priorgraph/drug/units.hpp"

namespace priorgraph::drug {

/// Filling gaps takes the cube of the number of drugs.
constexpr Index kMaxDrugs = 5000;
constexpr Index kMaxResponses = 100'000'000;

struct ResponseOptions {
  /// Without one, the unit is that of the column's title, or else kNone.
  std::optional<Unit> unit;
  /// The column of values in a long table, where the usual titles do not find it.
  std::string column;
};

struct Responses {
  Unit unit = Unit::kNone;
  /// Sorted, so that the table's layout decides nothing.
  std::vector<Drug> drugs;
  /// Samples by drugs, in the working unit; NaN where nothing was measured.
  compute::Matrix values;
  /// The table's samples that were not asked for.
  std::vector<std::string> unmatched;
};

/// How many of `samples` a table names, in its header or in a column.
Index count_named(const io::Table& table, std::span<const std::string> samples);

/// The responses of `samples`, from a wide table, either way round, or from a long one with a row
/// for each sample and drug. Replicates are averaged. Rank-local.
Responses read_responses(const io::Table& table, std::span<const std::string> samples,
                         const ResponseOptions& options, parallel::Log& log);

}  // namespace priorgraph::drug
