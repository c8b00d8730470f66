#include "priorgraph/annotate/discriminant.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/components.hpp"
#include "priorgraph/features/profiles.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;

constexpr Index kNoiseDirections = 46;
// Added to every gene's variance. It is about three times a gene's own, since what differs between
// studies is mostly not seen within one.
constexpr double kRidge = 0.7;

double within_type_variance(const parallel::Comm& comm, const Matrix& centroids,
                            std::span<const std::int32_t> labels, std::span<const float> weights) {
  std::vector<Index> cells(centroids.rows);
  for (const std::int32_t label : labels) ++cells[label];
  comm.sum_each<Index>(cells);
  double variance = features::kProfileLength * features::kProfileLength;
  for (Index type = 0; type < centroids.rows; ++type) {
    const auto centroid = centroids.row(type);
    variance -= weights[type] * cells[type] *
                std::inner_product(centroid.begin(), centroid.end(), centroid.begin(), 0.0);
  }
  return variance;
}

}  // namespace

Discriminant fit_discriminant(compute::Device& device, const compute::SparseRows& profiles,
                              std::span<const std::int32_t> labels,
                              std::span<const float> weights) {
  Matrix centroids = features::group_means(device.comm(), profiles, labels, std::ssize(weights));
  features::Projection noise =
      features::components_about(device, profiles, labels, centroids, weights, kNoiseDirections);
  // The variance outside these directions is taken to be spread evenly.
  const double rest = within_type_variance(device.comm(), centroids, labels, weights) -
                      std::accumulate(noise.squares.begin(), noise.squares.end(), 0.0);
  const double floor =
      kRidge + std::max(rest, 0.0) / std::max<Index>(profiles.columns - kNoiseDirections, 1);
  for (Index j = 0; j < kNoiseDirections; ++j) {
    const double variance = std::max(noise.squares[j], 0.0);
    const auto scale = static_cast<float>(std::sqrt(variance / (variance + floor)));
    for (Index gene = 0; gene < profiles.columns; ++gene) noise.loadings(gene, j) *= scale;
  }
  return {std::move(centroids), std::move(noise.loadings)};
}

Scorer make_scorer(compute::Device& device, Matrix centroids, const Matrix& noise) {
  Scorer scorer{.centre = compute::column_means(parallel::Comm::self(), centroids)};
  compute::subtract_from_rows(centroids, scorer.centre);
  Matrix directions = centroids;
  compute::add_scaled(
      directions,
      multiply(device, multiply(device, centroids, noise), noise, {.transpose_b = true}), -1);
  std::vector<double> lengths;
  for (Index type = 0; type < centroids.rows; ++type) {
    const auto offset = centroids.row(type);
    const double square =
        std::inner_product(offset.begin(), offset.end(), directions.row(type).begin(), 0.0);
    lengths.push_back(std::sqrt(std::max(square, 1e-6)));
  }
  const double typical = std::accumulate(lengths.begin(), lengths.end(), 0.0) / centroids.rows;
  for (Index type = 0; type < centroids.rows; ++type) {
    for (float& weight : directions.row(type))
      weight /= static_cast<float>(lengths[type] * typical);
    scorer.gain.push_back(static_cast<float>(typical / lengths[type]));
  }
  scorer.weights = compute::transpose(directions);
  return scorer;
}

}  // namespace priorgraph::annotate
