#include "priorgraph/drug/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "priorgraph/io/text.hpp"

namespace priorgraph::drug {
namespace {

// 0 for a unit that is no logarithm.
double log_of_base(Unit unit) {
  constexpr std::array<double, 5> kLogs{std::numbers::ln2, 1, std::numbers::ln10, 0, 0};
  return kLogs[static_cast<std::size_t>(unit)];
}

}  // namespace

const std::vector<std::string>& unit_names() {
  static const std::vector<std::string> names{"log2-uM", "ln-uM", "log10-uM", "uM", "none"};
  return names;
}

const std::string& unit_name(Unit unit) { return unit_names()[static_cast<std::size_t>(unit)]; }

std::optional<Unit> parse_unit(const std::string& name) {
  const auto found = std::ranges::find(unit_names(), name);
  if (found == unit_names().end()) return std::nullopt;
  return static_cast<Unit>(found - unit_names().begin());
}

std::optional<Unit> unit_of_title(const std::string& title) {
  std::string key = io::title_key(title);
  const auto strip = [&key](std::string_view ending) {
    const bool there = key.ends_with(ending);
    if (there) key.resize(key.size() - ending.size());
    return there;
  };
  // The micro sign and the Greek letter are different characters.
  const bool micromolar =
      strip("um") || strip("\u00B5m") || strip("\u03BCm") || strip("micromolar");
  if (key == "lnic50") return Unit::kLn;
  if (key == "log2ic50") return Unit::kLog2;
  if (key == "log10ic50") return Unit::kLog10;
  if (key == "ic50" && micromolar) return Unit::kMicromolar;
  return std::nullopt;
}

Unit working_unit(Unit unit) { return unit == Unit::kMicromolar ? Unit::kLog2 : unit; }

double to_micromolar(double value, Unit unit) {
  return log_of_base(unit) > 0 ? std::exp(value * log_of_base(unit)) : value;
}

double from_micromolar(double micromolar, Unit unit) {
  return log_of_base(unit) > 0 ? std::log(micromolar) / log_of_base(unit) : micromolar;
}

}  // namespace priorgraph::drug
