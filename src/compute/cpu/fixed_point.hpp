#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/view.hpp"

namespace priorgraph::compute::cpu {

/// Points as pairs of 16-bit integers, which a processor multiplies twice as fast as floats.
///
/// Each segment of the columns has a unit of its own: a power of two, set by its longest row. No
/// inner product can then overflow, and rows of one length round alike in any company.
class FixedPoint {
 public:
  /// `segments` holds the first column of each, then the column count.
  FixedPoint(In points, std::span<const int> segments);

  /// The pairs in a row, and those of one segment.
  Index width() const { return first_pairs_.back(); }
  Range pairs_of(Index segment) const { return {first_pairs_[segment], first_pairs_[segment + 1]}; }
  float unit(Index segment) const { return units_[segment]; }
  /// Writes a row's pairs `step` apart.
  void write(Index row, std::int32_t* pairs, Index step) const;

 private:
  In points_;
  std::span<const int> segments_;
  std::vector<Index> first_pairs_{0};
  std::vector<float> units_;
};

}  // namespace priorgraph::compute::cpu
