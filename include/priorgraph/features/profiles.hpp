#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"

/// A cell's profile is the fourth root of its expression on the chosen genes, each gene scaled, at
/// a fixed length. The root tames platform effects as a log does, but the cell's total cancels, so
/// neither depth nor which other genes a file holds changes a profile.
namespace priorgraph::features {

constexpr float kProfileLength = 20;

struct ProfileGenes {
  /// For each gene, its column in a profile or -1. Columns follow the order of the genes.
  std::vector<std::int32_t> column_of_gene;
  /// For each column.
  std::vector<float> scale;
};

/// Scales each relevant gene by its relevance, and down by its variance within types among
/// labelled, normalised `cells`. Collective.
ProfileGenes fit_profile_genes(compute::Device& device, const std::vector<float>& relevance,
                               const compute::SparseView& cells,
                               std::span<const std::int32_t> labels, Index types);

/// How many of the genes each normalised cell expresses.
std::vector<Index> count_profile_genes(compute::Device& device, const compute::SparseView& cells,
                                       const ProfileGenes& genes);

/// From normalised cells. A cell with none of the genes gets an empty row.
compute::SparseArray to_profiles(compute::Device& device, const compute::SparseView& cells,
                                 const ProfileGenes& genes);
/// With each cell's batch's row of `scales` in place of the genes' own.
compute::SparseArray to_profiles(compute::Device& device, const compute::SparseView& cells,
                                 const ProfileGenes& genes, const compute::Matrix& scales,
                                 std::span<const std::int32_t> batches);

}  // namespace priorgraph::features
