#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/parallel/comm.hpp"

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
ProfileGenes fit_profile_genes(const parallel::Comm& comm, const std::vector<float>& relevance,
                               const compute::SparseRows& cells,
                               std::span<const std::int32_t> labels, Index types);

/// From normalised cells. A cell with none of the genes gets an empty row.
compute::SparseRows to_profiles(const compute::SparseRows& cells, const ProfileGenes& genes);

/// Multiplies a row by a scale for each column, and brings it to the length of a profile.
void rescale_profile(compute::SparseRows& profiles, Index row, std::span<const float> scales);

/// Sums of rows by group, on this rank until they are averaged.
class GroupMeans {
 public:
  GroupMeans(Index groups, Index columns) : sums_(groups, columns), rows_(groups) {}

  void add(const compute::SparseRows& rows, std::span<const std::int32_t> groups);
  /// Groups by columns; zeros for an empty group. Collective.
  compute::Matrix over_all_ranks(const parallel::Comm& comm) &&;

 private:
  compute::Dense<double> sums_;
  std::vector<Index> rows_;
};

/// GroupMeans of one block. Collective.
compute::Matrix group_means(const parallel::Comm& comm, const compute::SparseRows& rows,
                            std::span<const std::int32_t> groups, Index group_count);

}  // namespace priorgraph::features
