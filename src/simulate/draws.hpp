#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "priorgraph/compute/random.hpp"

namespace priorgraph::simulate {

/// The sequence of random numbers that belongs to a subject, such as "batch", and some keys.
class Draws {
 public:
  template <class... Keys>
  explicit Draws(std::string_view subject, Keys... keys)
      : key_(compute::mix(compute::key_of(subject), keys...)) {}

  compute::Key key() { return key_ = compute::mix(key_); }
  float uniform() { return compute::uniform(key()); }
  Index below(Index count) { return compute::uniform_below(key(), count); }

  /// By Box and Muller's method. The tails are cut, so that no one gene or cell swamps the rest.
  float normal() {
    const float radius = std::sqrt(-2 * std::log(1 - uniform()));
    return std::clamp(radius * std::cos(2 * std::numbers::pi_v<float> * uniform()), -3.8F, 3.8F);
  }
  /// A log-normal factor with median 1.
  float factor(float spread) { return std::exp(spread * normal()); }

  /// An item, in proportion to weights that are given as running totals.
  Index pick(std::span<const double> limits) {
    return std::ranges::upper_bound(limits, uniform() * limits.back()) - limits.begin();
  }

 private:
  compute::Key key_;
};

}  // namespace priorgraph::simulate
