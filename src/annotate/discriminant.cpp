#include "priorgraph/annotate/discriminant.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "batch_levels.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/group_sums.hpp"
#include "priorgraph/features/profiles.hpp"
#include "priorgraph/features/projector.hpp"
#include "priorgraph/learn/linear_classifier.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;

constexpr Index kNoiseDirections = 46;
// Added to every gene's variance. It is about three times a gene's own, since what differs between
// studies is mostly not seen within one.
constexpr double kRidge = 0.7;
// What held-out cells call for when a reference has a handful of distinct types.
constexpr float kUsualSharpness = 15;

double within_type_variance(const parallel::Comm& comm, const Matrix& centroids,
                            std::span<const std::int32_t> labels, std::span<const float> weights) {
  const std::vector<Index> cells = features::group_sizes(comm, labels, centroids.rows);
  double variance = features::kProfileLength * features::kProfileLength;
  for (Index type = 0; type < centroids.rows; ++type) {
    const auto centroid = centroids.row(type);
    variance -= weights[type] * cells[type] *
                std::inner_product(centroid.begin(), centroid.end(), centroid.begin(), 0.0);
  }
  return variance;
}

}  // namespace

std::vector<float> Discriminant::centre() const {
  return compute::column_means(parallel::Comm::self(), centroids);
}

Discriminant fit_discriminant(compute::Device& device, const compute::SparseRows& profiles,
                              std::span<const std::int32_t> labels, std::span<const float> weights,
                              std::span<const Index> cells) {
  Matrix centroids = features::group_means(device, profiles, labels, std::ssize(weights));
  features::Projection noise =
      features::components_about(device, profiles, labels, centroids, weights, kNoiseDirections);
  // The variance outside these directions is taken to be spread evenly.
  const double rest = within_type_variance(device.comm(), centroids, labels, weights) -
                      std::accumulate(noise.squares.begin(), noise.squares.end(), 0.0);
  const double floor =
      kRidge + std::max(rest, 0.0) / std::max<Index>(profiles.columns - kNoiseDirections, 1);
  double spread = std::max(rest, 0.0);
  for (Index j = 0; j < kNoiseDirections; ++j) {
    const double variance = std::max(noise.squares[j], 0.0);
    spread += variance * floor / (variance + floor);
    const auto scale = static_cast<float>(std::sqrt(variance / (variance + floor)));
    for (Index gene = 0; gene < profiles.columns; ++gene) noise.loadings(gene, j) *= scale;
  }
  // A mean of n cells errs by spread / n. Only part is taken off, and only for small types: too
  // much would let one of them swallow its neighbours.
  std::vector<float> uncertainty;
  for (const double count : cells)
    uncertainty.push_back(static_cast<float>(spread / count * 0.7 * (1 - trust(count))));
  return {std::move(centroids), std::move(noise.loadings), std::move(uncertainty)};
}

Scorer make_scorer(compute::Device& device, const Discriminant& discriminant) {
  Matrix centroids = discriminant.centroids;
  const Matrix& noise = discriminant.noise;
  Scorer scorer{.centre = discriminant.centre()};
  compute::subtract_from_rows(centroids, scorer.centre);
  Matrix directions = multiply(device, multiply(device, centroids, noise), noise,
                               {.transpose_b = true, .scale = -1});
  compute::add_scaled(directions, centroids, 1);
  std::vector<double> lengths(centroids.rows);
  parallel::for_each(centroids.rows, [&](Index type) {
    const auto offset = centroids.row(type);
    const double square =
        std::transform_reduce(offset.begin(), offset.end(), directions.row(type).begin(), 0.0);
    lengths[type] =
        std::sqrt(std::max({square - discriminant.uncertainty[type], square / 2, 1e-6}));
  });
  const double typical = std::accumulate(lengths.begin(), lengths.end(), 0.0) / centroids.rows;
  std::vector<float> scales;
  for (const double length : lengths) {
    scales.push_back(static_cast<float>(1 / (length * typical)));
    scorer.gain.push_back(static_cast<float>(typical / length));
  }
  scorer.weights = compute::transpose(directions);
  compute::scale_columns(scorer.weights, scales);
  return scorer;
}

float held_out_sharpness(compute::Device& device, const Discriminant& discriminant,
                         const Matrix& centroids, const compute::SparseRows& profiles,
                         std::span<const std::int32_t> labels,
                         std::span<const std::int32_t> halves) {
  const Index types = discriminant.centroids.rows;
  Matrix scores(profiles.rows(), types);
  for (const Index half : {0, 1}) {
    Discriminant own = discriminant;
    for (Index type = 0; type < types; ++type) {
      const auto centroid = centroids.row(half * types + type);
      if (std::ranges::max(centroid) > 0)
        std::ranges::copy(centroid, own.centroids.row(type).begin());
    }
    const Scorer scorer = make_scorer(device, own);
    const Matrix all =
        features::project(device, profiles, features::about(device, scorer.centre, scorer.weights));
    for (Index i = 0; i < all.rows; ++i) {
      if (halves[i] != half) std::ranges::copy(all.row(i), scores.row(i).begin());
    }
  }
  const float fitted =
      learn::fit_sharpness(gather_rows(device.comm(), scores),
                           device.comm().gather_all(std::vector(labels.begin(), labels.end())));
  // Rounded, so that the order of the cells leaves no trace.
  return std::exp2(std::round(8 * std::log2(fitted / kUsualSharpness)) / 8);
}

}  // namespace priorgraph::annotate
