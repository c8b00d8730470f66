#include "priorgraph/features/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "normalise.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

using compute::SparseRows;

PRIORGRAPH_VECTORISED
void take_fourth_roots(std::span<float> logs) {
  expm1_of_scaled(logs.data(), std::ssize(logs), 1);
  for (float& value : logs) value = std::sqrt(std::sqrt(value));
}

}  // namespace

ProfileGenes fit_profile_genes(const parallel::Comm& comm, const std::vector<float>& relevance,
                               const SparseRows& cells, std::span<const std::int32_t> labels,
                               Index types) {
  ProfileGenes genes;
  for (const float weight : relevance) {
    genes.column_of_gene.push_back(weight > 0 ? static_cast<std::int32_t>(genes.scale.size()) : -1);
    if (weight > 0) genes.scale.push_back(weight);
  }
  const Index columns = std::ssize(genes.scale);
  SparseRows roots = compute::map_columns(cells, genes.column_of_gene, columns);
  take_fourth_roots(roots.values);
  const compute::Matrix means = group_means(comm, roots, labels, types);
  for (float& value : roots.values) value *= value;
  const compute::Matrix squares = group_means(comm, roots, labels, types);
  std::vector<double> variance(columns);
  for (Index i = 0; i < types * columns; ++i) {
    variance[i % columns] += std::max(squares.values[i] - means.values[i] * means.values[i], 0.F);
  }
  const double typical = std::accumulate(variance.begin(), variance.end(), 1e-9) / columns;
  for (Index j = 0; j < columns; ++j)
    genes.scale[j] *= std::pow(variance[j] / typical + 0.25, -0.25);
  return genes;
}

void rescale_profile(SparseRows& profiles, Index row, std::span<const float> scales) {
  const auto columns = profiles.row_indices(row);
  const auto values = std::span(profiles.values).subspan(profiles.offsets[row], columns.size());
  double squares = 0;
  for (std::size_t j = 0; j < values.size(); ++j) {
    values[j] *= scales[columns[j]];
    squares += values[j] * values[j];
  }
  const auto scale = static_cast<float>(kProfileLength / std::sqrt(squares + 1e-30));
  for (float& value : values) value *= scale;
}

SparseRows to_profiles(const SparseRows& cells, const ProfileGenes& genes) {
  SparseRows profiles = compute::map_columns(cells, genes.column_of_gene, std::ssize(genes.scale));
  parallel::for_blocks(profiles.rows(), 256, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      take_fourth_roots(
          std::span(profiles.values).subspan(profiles.offsets[i], profiles.row_values(i).size()));
      rescale_profile(profiles, i, genes.scale);
    }
  });
  return profiles;
}

void GroupMeans::add(const SparseRows& rows, std::span<const std::int32_t> groups) {
  for (Index i = 0; i < rows.rows(); ++i) {
    ++rows_[groups[i]];
    double* const sums = sums_.row(groups[i]).data();
    for (Index at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
      sums[rows.indices[at]] += rows.values[at];
  }
}

compute::Matrix GroupMeans::over_all_ranks(const parallel::Comm& comm) && {
  comm.sum_each<double>(sums_.values);
  comm.sum_each<Index>(rows_);
  for (Index group = 0; group < sums_.rows; ++group) {
    for (double& sum : sums_.row(group)) sum /= std::max<double>(rows_[group], 1);
  }
  return compute::convert<float>(sums_);
}

compute::Matrix group_means(const parallel::Comm& comm, const SparseRows& rows,
                            std::span<const std::int32_t> groups, Index group_count) {
  GroupMeans means(group_count, rows.columns);
  means.add(rows, groups);
  return std::move(means).over_all_ranks(comm);
}

}  // namespace priorgraph::features
