#include "novelty.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;

constexpr float kNoveltyOfEmptyCell = 100;

float dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.F);
}

void centre_each_row(Matrix& matrix) {
  for (Index i = 0; i < matrix.rows; ++i) {
    const auto row = matrix.row(i);
    const auto mean =
        static_cast<float>(std::accumulate(row.begin(), row.end(), 0.0) / matrix.columns);
    for (float& value : row) value -= mean;
  }
}

// Pearson's correlation over genes of mean + z axes' with each centroid, worked out in z alone.
class Correlator {
 public:
  Correlator(compute::Device& device, const QuerySpace& space, Matrix centroids) {
    const Index genes = space.axes.rows;
    Matrix mean = Matrix::of(1, genes, space.mean);
    centre_each_row(mean);
    centre_each_row(centroids);
    compute::normalise_rows(centroids);
    mean_square_ = dot(mean.values, mean.values);
    mean_on_axes_ = multiply(device, mean, space.axes).values;
    level_on_axes_ =
        multiply(device, Matrix(1, genes, 1 / std::sqrt(static_cast<float>(genes))), space.axes)
            .values;
    mean_on_centroids_ = multiply(device, centroids, mean, {.transpose_b = true}).values;
    centroids_on_axes_ = multiply(device, centroids, space.axes);
  }

  float operator()(std::span<const float> z, Index type) const {
    const float level = dot(z, level_on_axes_);
    const float square = mean_square_ + 2 * dot(z, mean_on_axes_) + dot(z, z) - level * level;
    return (mean_on_centroids_[type] + dot(z, centroids_on_axes_.row(type))) /
           std::sqrt(std::max(square, 1e-9F));
  }

 private:
  float mean_square_ = 0;
  std::vector<float> mean_on_axes_, level_on_axes_, mean_on_centroids_;
  Matrix centroids_on_axes_;
};

float quantile(const Matrix& evidence, Evidence column, double share) {
  std::vector<float> values = column_range(evidence, {column, column + 1}).values;
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[std::floor(place)], values[std::ceil(place)], place - std::floor(place));
}

}  // namespace

Matrix gather_evidence(compute::Device& device, const Model& model, const QuerySpace& space,
                       const QueryCoordinates& coordinates, const Smoother& smoother,
                       std::span<const std::int32_t> best, std::span<const float> confidence) {
  Matrix evidence(std::ssize(best), kEvidenceColumns);
  for (Index i = 0; i < evidence.rows; ++i) {
    evidence(i, kReach) = coordinates.unaligned_scores(i, best[i]) * space.unaligned.gain[best[i]];
    evidence(i, kDoubt) = (1 - confidence[i]) / std::pow(model.discriminant.closeness(), 2.F);
  }
  evidence = smoother.wide(evidence);
  const Matrix z = smoother.wide(coordinates.own);

  const auto from_centre = [&](Matrix points) {
    compute::subtract_from_rows(points, space.unaligned.centre);
    return multiply(device, points, space.axes);
  };
  const Matrix types = from_centre(model.discriminant.centroids);
  const Matrix mean = from_centre(Matrix::of(1, space.axes.rows, space.shifted_mean));
  const Correlator correlation(device, space, model.discriminant.centroids);
  for (Index i = 0; i < evidence.rows; ++i) {
    float squares = 0;
    for (Index j = 0; j < z.columns; ++j) {
      const float off = z(i, j) + mean(0, j) - evidence(i, kReach) * types(best[i], j);
      squares += off * off;
    }
    evidence(i, kResidual) = 1 + std::sqrt(squares);
    evidence(i, kCorrelation) = correlation(z.row(i), best[i]);
  }
  return evidence;
}

std::vector<float> novelty_scores(const parallel::Comm& comm, const Matrix& evidence,
                                  std::span<const std::int32_t> batches,
                                  std::span<const Index> typical) {
  const Matrix sample = gather_rows(comm, select_rows(evidence, typical));
  std::map<std::int32_t, std::vector<Index>> rows_of_batch;
  Index row = 0;
  for (const std::int32_t batch : comm.gather_all(
           compute::select_rows(std::vector(batches.begin(), batches.end()), typical))) {
    rows_of_batch[batch].push_back(row++);
  }
  struct Good {
    float reach;
    float residual;
    /// Falls towards 0 for a handful of cells, whose quantiles mean little.
    float weight;
  };
  std::map<std::int32_t, Good> good;
  for (const auto& [batch, rows] : rows_of_batch) {
    const Matrix own = select_rows(sample, rows);
    good[batch] = {std::max(quantile(own, kReach, 0.75), 0.1F), quantile(own, kResidual, 0.25),
                   1 - 100.F / (100 + own.rows * own.rows)};
  }
  // A few cells cannot be averaged, so less is asked of their correlation.
  const float least_correlation = 0.25F + 0.25F * sample.rows / (sample.rows + 50);
  std::vector<float> novelty(evidence.rows, kNoveltyOfEmptyCell);
  for (Index i = 0; i < evidence.rows; ++i) {
    if (batches[i] < 0) continue;
    const auto cell = evidence.row(i);
    const Good& best = good.at(batches[i]);
    const float relative =
        1 - cell[kReach] / best.reach + std::log(cell[kResidual] / best.residual);
    novelty[i] = best.weight * relative + 2 * cell[kDoubt] + 0.5F * (1 - cell[kCorrelation]) +
                 10 * std::max(0.F, least_correlation - cell[kCorrelation]);
  }
  return novelty;
}

}  // namespace priorgraph::annotate
