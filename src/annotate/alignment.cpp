#include "priorgraph/annotate/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "batch_levels.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/projector.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;
using compute::Precise;

constexpr int kPasses = 6;
constexpr float kSharpness = 30;
// How far a centroid moves towards its query cells, by the last pass.
constexpr double kCentroidStep = 0.5;

// Each type's share of each cell, and of each batch.
struct SoftLabels {
  Matrix shares;
  Precise batch_cells;
  std::vector<double> cells;
};

SoftLabels soft_labels(const parallel::Comm& comm, Matrix scores, float sharpness,
                       const std::vector<double>& before, std::span<const std::int32_t> batches,
                       Index batch_count) {
  // Favouring the large types stops an absent one from growing by splitting one of them.
  std::vector<float> prior(scores.columns);
  std::ranges::transform(before, prior.begin(),
                         [](double cells) { return 3 * std::log(cells + 100); });
  for (Index i = 0; i < scores.rows; ++i) {
    for (Index type = 0; type < scores.columns; ++type)
      scores(i, type) = sharpness * scores(i, type) + prior[type];
  }
  compute::softmax_rows(scores);
  SoftLabels labels{{}, {batch_count, scores.columns}, std::vector<double>(scores.columns, 1e-6)};
  for (Index i = 0; i < scores.rows; ++i) {
    for (Index type = 0; type < scores.columns; ++type)
      labels.batch_cells(batches[i], type) += scores(i, type);
  }
  comm.sum_each<double>(labels.batch_cells.values);
  for (Index i = 0; i < batch_count * scores.columns; ++i) {
    labels.cells[i % scores.columns] += labels.batch_cells.values[i];
  }
  labels.shares = std::move(scores);
  return labels;
}

// Types by genes: the mean of each type's cells, less its centroid.
Matrix differences(const parallel::Comm& comm, const compute::SparseRows& by_gene,
                   const SoftLabels& labels, const Matrix& centroids) {
  Matrix sums = compute::convert<float>(compute::cross_product(comm, by_gene, labels.shares));
  std::vector<float> shares(labels.cells.size());
  std::ranges::transform(labels.cells, shares.begin(), [](double cells) { return 1 / cells; });
  compute::scale_columns(sums, shares);
  Matrix result = compute::transpose(sums);
  compute::add_scaled(result, centroids, -1);
  return result;
}

// Sum of trust * difference over sum of trust + 1, as weights on the types; the 1 shrinks it.
Matrix shift_weights(const Precise& cells) {
  Matrix weights(cells.rows, cells.columns);
  for (Index row = 0; row < cells.rows; ++row) {
    double total = 1;
    for (const double count : cells.row(row)) total += trust(count);
    for (Index type = 0; type < cells.columns; ++type)
      weights(row, type) = trust(cells(row, type)) / total;
  }
  return weights;
}

// Each batch's own shift from the centroids `expected`, by the rule for the whole query.
Matrix batch_shifts(compute::Device& device, const compute::SparseRows& profiles,
                    std::span<const std::int32_t> batches, const SoftLabels& labels,
                    const Matrix& expected) {
  const Matrix weights = shift_weights(labels.batch_cells);
  Precise sums(weights.rows, profiles.columns);
  for (Index i = 0; i < profiles.rows(); ++i) {
    double weight = 0;
    for (Index type = 0; type < weights.columns; ++type) {
      weight += labels.shares(i, type) * weights(batches[i], type) /
                (labels.batch_cells(batches[i], type) + 1e-6);
    }
    for (Index at = profiles.offsets[i]; at < profiles.offsets[i + 1]; ++at) {
      sums(batches[i], profiles.indices[at]) += weight * profiles.values[at];
    }
  }
  device.comm().sum_each<double>(sums.values);
  Matrix shifts = compute::convert<float>(sums);
  compute::add_scaled(shifts, multiply(device, weights, expected), -1);
  return shifts;
}

}  // namespace

Matrix origins_at(Matrix shifts, std::span<const float> centre) {
  for (Index i = 0; i < shifts.rows * shifts.columns; ++i)
    shifts.values[i] += centre[i % shifts.columns];
  return shifts;
}

Alignment align(compute::Device& device, const Discriminant& discriminant,
                const compute::SparseRows& profiles, std::span<const std::int32_t> batches,
                Index batch_count) {
  const Matrix& centroids = discriminant.centroids;
  const compute::SparseRows by_gene = compute::transpose(profiles);
  const compute::SparseArray cells = lend(device, profiles);
  Alignment alignment{Matrix(batch_count, centroids.columns), make_scorer(device, discriminant)};
  SoftLabels labels{.cells = std::vector<double>(centroids.rows)};
  for (int pass = 1; pass <= kPasses; ++pass) {
    const Matrix origins = origins_at(alignment.shifts, alignment.scorer.centre);
    labels =
        soft_labels(device.comm(),
                    features::Projector(device, batches, origins, alignment.scorer.weights)(cells),
                    kSharpness * discriminant.closeness(), labels.cells, batches, batch_count);
    Matrix difference = differences(device.comm(), by_gene, labels, centroids);
    const Matrix common =
        multiply(device, shift_weights(Precise::of(1, centroids.rows, labels.cells)), difference);
    alignment.shifts = common;
    if (batch_count > 1) {
      alignment.shifts = origins_at(
          batch_shifts(device, profiles, batches, labels, origins_at(centroids, common.values)),
          common.values);
    }
    const Matrix shifted = multiply(device, compute::convert<float>(labels.batch_cells),
                                    alignment.shifts, {.transpose_a = true});
    Discriminant moved = discriminant;
    parallel::for_each(centroids.rows, [&](Index type) {
      const auto step = static_cast<float>(kCentroidStep * pass * pass / (kPasses * kPasses) *
                                           trust(labels.cells[type]));
      const auto share = static_cast<float>(1 / labels.cells[type]);
      moved.uncertainty[type] *= (1 - step) * (1 - step);
#pragma omp simd
      for (Index gene = 0; gene < centroids.columns; ++gene)
        moved.centroids(type, gene) +=
            step * (difference(type, gene) - shifted(type, gene) * share);
    });
    alignment.scorer = make_scorer(device, moved);
  }
  return alignment;
}

}  // namespace priorgraph::annotate
