#include "priorgraph/evaluate/folds.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/parallel/error.hpp"

namespace priorgraph::evaluate {
namespace {

/// Items that go into one fold together.
struct Unit {
  std::vector<Index> items;
  std::map<std::int32_t, Index> in_stratum;
  compute::Key key = 0;
};

// The largest come first, as they are the hardest to fit in.
std::vector<Unit> units_of(std::span<const compute::Key> keys, const FoldOptions& options) {
  std::vector<Unit> units;
  std::map<std::int32_t, std::size_t> unit_of_group;
  for (Index item = 0; item < std::ssize(keys); ++item) {
    const std::int32_t stratum = options.strata.empty() ? 0 : options.strata[item];
    const std::int32_t group = options.groups.empty() ? -1 : options.groups[item];
    if (stratum < 0) continue;
    const std::size_t at =
        group < 0 ? units.size() : unit_of_group.try_emplace(group, units.size()).first->second;
    Unit& unit = at == units.size() ? units.emplace_back() : units[at];
    unit.items.push_back(item);
    ++unit.in_stratum[stratum];
    unit.key += compute::mix(options.seed, keys[item]);
  }
  std::ranges::stable_sort(
      units, {}, [](const Unit& unit) { return std::pair(-std::ssize(unit.items), unit.key); });
  return units;
}

}  // namespace

Folds random_folds(std::span<const compute::Key> keys, const FoldOptions& options) {
  const std::vector<Unit> units = units_of(keys, options);
  if (options.count < 2) throw InputError("--folds must be 2 or more");
  if (std::ssize(units) < options.count) {
    throw InputError(fmt::format("--folds {} needs that many {}, but there are {}", options.count,
                                 options.groups.empty() ? "samples" : "groups", units.size()));
  }
  std::map<std::int32_t, double> totals;
  for (const Unit& unit : units) {
    for (const auto& [stratum, count] : unit.in_stratum) totals[stratum] += count;
  }
  Folds folds{.codes = std::vector<std::int32_t>(keys.size(), -1)};
  std::vector<Unit> filled(options.count);
  for (const Unit& unit : units) {
    // How much the unit would add to the fold's squared shares of the strata, then the fold's size.
    const auto crowding = [&](Unit& fold) {
      double overlap = 0;
      for (const auto& [stratum, count] : unit.in_stratum) {
        overlap += fold.in_stratum[stratum] / totals[stratum] * count / totals[stratum];
      }
      return std::pair(overlap, fold.items.size());
    };
    const auto fold = std::ranges::min_element(filled, {}, crowding);
    for (const auto& [stratum, count] : unit.in_stratum) fold->in_stratum[stratum] += count;
    for (const Index item : unit.items) {
      fold->items.push_back(item);
      folds.codes[item] = fold - filled.begin();
    }
  }
  for (Index fold = 0; fold < options.count; ++fold) folds.levels.push_back(std::to_string(fold));
  return folds;
}

Folds leave_one_out(std::vector<std::string> names) {
  std::vector<std::int32_t> codes(names.size());
  std::iota(codes.begin(), codes.end(), 0);
  return {std::move(names), std::move(codes)};
}

Split split_of(const Folds& folds, Index fold) {
  Split split;
  for (Index item = 0; item < std::ssize(folds.codes); ++item) {
    (folds.codes[item] == fold ? split.held_out : split.training).push_back(item);
  }
  return split;
}

}  // namespace priorgraph::evaluate
