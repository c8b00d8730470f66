#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "priorgraph/io/table.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::drug {

/// One response that is predicted. What is not known is empty or NaN.
struct Drug {
  /// Its title in the response table.
  std::string id;
  std::string name;
  /// The range that was tested, in µM.
  double lowest_dose = NAN;
  double top_dose = NAN;
};

/// The column of a table that identifies drugs. Ids come before names, which can repeat.
std::optional<std::size_t> find_drug_column(const io::Table& table);

/// Takes the names and doses that a table has, and returns how many of `drugs` it lists. Where a
/// drug has several rows, its doses span them all.
Index take_drug_facts(const io::Table& table, std::vector<Drug>& drugs);

/// As above, for the file of --drugs; an empty path changes nothing. Rank-local.
void read_drug_facts(const std::string& path, std::vector<Drug>& drugs, parallel::Log& log);

}  // namespace priorgraph::drug
