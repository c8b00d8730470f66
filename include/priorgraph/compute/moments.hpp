#pragma once

#include "priorgraph/compute/view.hpp"

/// Sums over cells are kept in whole units of 2^-24. Integers add up to the same total in any
/// order, so on any number of threads, ranks and GPUs. A billion squares of 20 fit.
namespace priorgraph::compute {

constexpr float kUnitsInOne = 0x1p24F;

/// Side by side for each column, so that one cache line takes all three.
enum Moment { kSum, kSquares, kCount, kMoments };

/// Calls add(sum, term) for the first `orders` moments of a column: 1, or kMoments.
template <class Add>
PRIORGRAPH_INLINE void add_to_moments(Index* of_column, Index orders, float value, Add add) {
  const float units = value * kUnitsInOne;
  add(of_column[kSum], static_cast<Index>(units));
  if (orders == 1) return;
  add(of_column[kSquares], static_cast<Index>(units * value));
  add(of_column[kCount], 1);
}

}  // namespace priorgraph::compute
