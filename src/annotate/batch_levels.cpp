#include "batch_levels.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/features/profiles.hpp"

namespace priorgraph::annotate {

using compute::Matrix;

Index count_batches(const parallel::Comm& comm, std::span<const std::int32_t> batches) {
  return 1 + comm.max(batches.empty() ? 0 : std::ranges::max(batches));
}

Matrix scales_by_batch(compute::Device& device, const Model& model, Index batch_count) {
  const std::vector<float>& scales = model.profile.scale;
  if (batch_count == 1) return Matrix::of(1, std::ssize(scales), scales);
  const auto& [sample, labels, batches] = model.sample;
  const Index types = model.types.size();
  const compute::SparseRows profiles =
      download(device, features::to_profiles(device, lend(device, sample), model.profile));
  const parallel::Comm& comm = device.comm();
  Matrix cells(batch_count, types);
  for (Index i = 0; i < profiles.rows(); ++i) ++cells(batches[i], labels[i]);
  comm.sum_each<float>(cells.values);

  // Sums of the trusted means of each batch's types, over batches and over types.
  compute::Precise by_type(types, profiles.columns);
  compute::Precise by_batch(batch_count, profiles.columns);
  for (Index i = 0; i < profiles.rows(); ++i) {
    const double alike = cells(batches[i], labels[i]);
    for (Index at = profiles.offsets[i]; at < profiles.offsets[i + 1]; ++at) {
      const double value = profiles.values[at] * trust(alike) / alike;
      by_type(labels[i], profiles.indices[at]) += value;
      by_batch(batches[i], profiles.indices[at]) += value;
    }
  }
  comm.sum_each<double>(by_type.values);
  comm.sum_each<double>(by_batch.values);
  // Holds the factor of a gene that is hardly expressed near 1.
  const double prior =
      0.3 * comm.sum(std::accumulate(profiles.values.begin(), profiles.values.end(), 0.0)) /
      static_cast<double>(comm.sum(profiles.rows()) * profiles.columns);

  Matrix trusted = cells;
  for (float& value : trusted.values) value = static_cast<float>(trust(value));
  Matrix levels(batch_count, profiles.columns, 1.F);
  for (int round = 0; round < 10; ++round) {
    Matrix centroids = multiply(device, trusted, levels, {.transpose_a = true});
    for (std::size_t i = 0; i < centroids.values.size(); ++i)
      centroids.values[i] = by_type.values[i] / centroids.values[i];
    levels = multiply(device, trusted, centroids);
    for (std::size_t i = 0; i < levels.values.size(); ++i) {
      levels.values[i] = (by_batch.values[i] + prior) / (levels.values[i] + prior);
    }
  }
  for (float& level : levels.values) level = 1 / level;
  compute::scale_columns(levels, scales);
  return levels;
}

}  // namespace priorgraph::annotate
