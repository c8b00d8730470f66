#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"

/// Statistics of values with gaps. NaN stands for a value that was not measured.
namespace priorgraph::compute {

/// Puts distinct keys in ascending order, far quicker than std::sort.
void sort_keys(std::span<std::uint64_t> keys);

/// The positions of the measured values, ascending.
std::vector<Index> measured_positions(std::span<const float> values);

/// From 1; equal values share their mean rank, and gaps stay gaps.
std::vector<float> mid_ranks(std::span<const float> values);

/// Ascending, without the gaps.
std::vector<float> sorted_measured(std::span<const float> values);

/// Over the positions where both are measured. NaN if either is constant there.
double pearson(std::span<const float> a, std::span<const float> b);
double spearman(std::span<const float> a, std::span<const float> b);

/// NaN if nothing is measured.
double measured_mean(std::span<const float> values);

}  // namespace priorgraph::compute
