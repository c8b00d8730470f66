#include "priorgraph/features/profiles.hpp"

#include <cmath>
#include <numeric>

#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/features/group_sums.hpp"

namespace priorgraph::features {
namespace {

using compute::Device;
using compute::SparseArray;
using compute::SparseView;

SparseArray scaled_roots(Device& device, const SparseView& cells, const ProfileGenes& genes,
                         const compute::Matrix& scales, std::span<const std::int32_t> groups,
                         float length) {
  std::vector<Index> starts = count_profile_genes(device, cells, genes);
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Index entries = starts.back();
  const auto offsets = upload(device, std::move(starts));
  const auto indices = compute::zeros<std::int32_t>(device, entries, 1);
  const auto values = compute::zeros(device, entries, 1);
  const auto columns = compute::lend(device, genes.column_of_gene);
  device.run(cells.rows,
             compute::kernel::Profile{
                 {cells, columns.data, offsets.data, indices.data, values.data},
                 lend(device, scales),
                 groups.empty() ? nullptr : lend(device, groups.data(), cells.rows, 1).data,
                 length});
  return {{cells.rows, scales.columns, entries, offsets.data, indices.data, values.data},
          {offsets.owner, indices.owner, values.owner}};
}

}  // namespace

ProfileGenes fit_profile_genes(Device& device, const std::vector<float>& relevance,
                               const SparseView& cells, std::span<const std::int32_t> labels,
                               Index types) {
  ProfileGenes genes;
  for (const float weight : relevance) {
    genes.column_of_gene.push_back(weight > 0 ? static_cast<std::int32_t>(genes.scale.size()) : -1);
    if (weight > 0) genes.scale.push_back(weight);
  }
  const Index columns = std::ssize(genes.scale);
  GroupSums sums(device, labels, types, columns, compute::kMoments);
  sums.add(0, scaled_roots(device, cells, genes, {1, columns, 1.F}, {}, 0));
  const compute::Matrix by_type = std::move(sums).over_all_ranks().variance();
  std::vector<double> variance(columns);
  for (Index type = 0; type < types; ++type) {
    for (Index j = 0; j < columns; ++j) variance[j] += by_type(type, j);
  }
  const double typical = std::accumulate(variance.begin(), variance.end(), 1e-9) / columns;
  for (Index j = 0; j < columns; ++j)
    genes.scale[j] *= std::pow(variance[j] / typical + 0.25, -0.25);
  return genes;
}

std::vector<Index> count_profile_genes(Device& device, const SparseView& cells,
                                       const ProfileGenes& genes) {
  compute::Result<Index> counts(device, cells.rows, 1);
  device.run(cells.rows, compute::kernel::CountKept{
                             cells, compute::lend(device, genes.column_of_gene).data, counts.data});
  return std::move(counts).take().values;
}

SparseArray to_profiles(Device& device, const SparseView& cells, const ProfileGenes& genes) {
  const auto scales = compute::Matrix::of(1, std::ssize(genes.scale), genes.scale);
  return scaled_roots(device, cells, genes, scales, {}, kProfileLength);
}

SparseArray to_profiles(Device& device, const SparseView& cells, const ProfileGenes& genes,
                        const compute::Matrix& scales, std::span<const std::int32_t> batches) {
  return scaled_roots(device, cells, genes, scales, batches, kProfileLength);
}

}  // namespace priorgraph::features
