#pragma once

#include <optional>
#include <string>
#include <vector>

namespace priorgraph::drug {

/// What responses are measured in. kNone is any continuous value that is not a concentration.
enum class Unit { kLog2, kLn, kLog10, kMicromolar, kNone };

/// As --response-unit spells them, in the enumerators' order.
const std::vector<std::string>& unit_names();
const std::string& unit_name(Unit unit);
std::optional<Unit> parse_unit(const std::string& name);
/// The unit that a column's title states, such as GDSC's LN_IC50.
std::optional<Unit> unit_of_title(const std::string& title);

/// The unit in which responses are modelled and scored: their own, but log2 for plain µM.
Unit working_unit(Unit unit);
/// Between µM and a unit. kNone leaves the value as it is.
double to_micromolar(double value, Unit unit);
double from_micromolar(double micromolar, Unit unit);

}  // namespace priorgraph::drug
