#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/features/cells.hpp"

/// Everything here is rank-local, and takes all items.
namespace priorgraph::evaluate {

/// The folds' names, and each item's fold. An item of fold -1 is never held out. A column of
/// given folds is already one; so is one of tissues or donors, to leave one of them out at a time.
using Folds = features::Factor;

struct FoldOptions {
  Index count = 5;
  /// Each item's class, if classes should be spread evenly. Items of class -1 get no fold.
  std::span<const std::int32_t> strata;
  /// Each item's group, if groups must stay whole. An item of group -1 stands alone.
  std::span<const std::int32_t> groups;
  compute::Key seed = 0;
};

/// Random folds of near-equal size, none empty, from a key for each item, such as that of its name.
/// They do not depend on the order of the items. Too few items or groups are an InputError.
Folds random_folds(std::span<const compute::Key> keys, const FoldOptions& options);

/// A fold for each item.
Folds leave_one_out(std::vector<std::string> names);

/// Both ascending.
struct Split {
  std::vector<Index> training;
  std::vector<Index> held_out;
};
Split split_of(const Folds& folds, Index fold);

}  // namespace priorgraph::evaluate
