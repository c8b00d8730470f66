#include <algorithm>
#include <array>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/learn/attachment.hpp"
#include "priorgraph/learn/gap_fill.hpp"
#include "priorgraph/learn/kernel_model.hpp"
#include "priorgraph/learn/ridge.hpp"
#include "support/numbers.hpp"

namespace priorgraph::learn {
namespace {

using compute::Matrix;
using compute::Precise;
using testing::naive_product;
using testing::near;
using testing::random_matrix;

compute::Device& device() {
  static const auto opened =
      compute::open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
  return *opened;
}

/// With variance 1.
Matrix noise(Index rows, Index columns, compute::Key seed) {
  Matrix values(rows, columns);
  compute::add_scaled(values, random_matrix(rows, columns, seed), std::sqrt(3.F));
  return values;
}

double correlation(const Matrix& a, const Matrix& b) {
  return compute::pearson(a.values, b.values);
}

std::vector<std::int32_t> three_folds(Index rows) {
  std::vector<std::int32_t> folds(rows);
  for (Index i = 0; i < rows; ++i) folds[i] = i % 3;
  return folds;
}

/// From the normal equations, with a last column of ones that has no penalty.
double naive_ridge(const Matrix& x, std::span<const float> y, double penalty, Index left_out,
                   std::span<const float> query) {
  const Matrix design = join_columns(x, Matrix(x.rows, 1, 1));
  Precise system(design.columns, design.columns);
  Precise right(design.columns, 1);
  for (const Index i : compute::measured_positions(y)) {
    for (Index j = 0; j < design.columns && i != left_out; ++j) {
      right(j, 0) += design(i, j) * y[i];
      for (Index k = 0; k < design.columns; ++k) system(j, k) += design(i, j) * design(i, k);
    }
  }
  for (Index j = 0; j < x.columns; ++j) system(j, j) += penalty * x.columns;
  const Precise weights = testing::naive_solve(system, right);
  return std::inner_product(query.begin(), query.end(), weights.values.begin(),
                            weights.values.back());
}

TEST(Ridge, MatchesRefittingWithNoFewAndManyGaps) {
  const Matrix x = noise(40, 6, 1);
  const Matrix query = noise(1, 6, 2);
  Matrix y = blend(naive_product(x, noise(6, 3, 3)), noise(40, 3, 4), 0.7F);
  for (Index i = 0; i < y.rows; ++i) {
    if (i % 8 == 0) y(i, 1) = NAN;
    if (i % 3 != 0) y(i, 2) = NAN;
  }
  const RidgePredictions found = ridge_regression(device(), x, y, query);
  const Matrix by_response = transpose(y);
  for (Index response = 0; response < y.columns; ++response) {
    const auto values = by_response.row(response);
    const auto error = [&](double penalty) {
      double squares = 0;
      for (const Index i : compute::measured_positions(values))
        squares += std::pow(naive_ridge(x, values, penalty, i, x.row(i)) - values[i], 2);
      return squares;
    };
    const double best =
        std::ranges::min(std::array{0.03, 0.1, 0.3, 1., 2., 4., 10., 100.}, {}, error);
    EXPECT_NEAR(found.queries(0, response), naive_ridge(x, values, best, -1, query.row(0)), 1e-3);
    for (const Index i : compute::measured_positions(values)) {
      EXPECT_NEAR(found.left_out(i, response), naive_ridge(x, values, best, i, x.row(i)), 1e-3);
    }
  }
}

TEST(GapFill, FollowsCorrelatedColumnsAndIgnoresOthers) {
  // Columns 0 and 1 are equal, so with shrinkage one predicts 0.8 of the other.
  const Matrix truth = select_columns(noise(2000, 2, 5), std::array<Index, 3>{0, 0, 1});
  Matrix values = truth;
  for (Index i = 0; i < 20; ++i) values(i, 1) = values(i + 20, 2) = NAN;
  std::ranges::fill(values.row(40), NAN);
  Matrix expected = truth;
  for (Index i = 0; i < 20; ++i) {
    expected(i, 1) *= 0.8F;
    expected(i + 20, 2) = 0;
  }
  std::ranges::fill(expected.row(40), 0);
  EXPECT_TRUE(near(fill_gaps(device(), values), expected, 0.08F));
}

TEST(KernelModel, LearnsLinearAndCurvedResponses) {
  const auto responses_of = [](const Matrix& x) {
    Matrix y(x.rows, 2);
    for (Index i = 0; i < x.rows; ++i) {
      y(i, 0) = (x(i, 0) - x(i, 1)) / std::sqrt(2.F);
      y(i, 1) = 0.7F * (x(i, 0) + std::cos(3 * x(i, 1)));
    }
    return y;
  };
  const Matrix x = noise(300, 20, 6);
  const Matrix query = noise(100, 20, 7);
  const KernelFit fit = fit_kernel_model(device(), x, responses_of(x), three_folds(x.rows));
  EXPECT_GT(std::pow(fit.model.weights[0], 2) + std::pow(fit.model.weights[1], 2), 0.8);
  EXPECT_GT(correlation(predict(device(), fit.model, query), responses_of(query)), 0.95);
  EXPECT_GT(correlation(fit.held_out, responses_of(x)), 0.93);
}

TEST(KernelModel, HeldOutPredictionsFindNothingInNoise) {
  // With many features and one response, weights from all rows would predict it well.
  double total = 0;
  for (compute::Key seed = 0; seed < 8; ++seed) {
    const Matrix y = noise(90, 1, 100 + seed);
    total += correlation(
        fit_kernel_model(device(), noise(90, 500, seed), y, three_folds(90)).held_out, y);
  }
  EXPECT_LT(total / 8, 0.1);
}

TEST(Attachment, MatchesTheLayersWrittenOut) {
  const Network network = initial_network({Head::kRegress, 4, 5, 3, 2, 1}, 1);
  const Layers layers(network.shape, network.weights.data());
  const Anchors anchors{noise(6, 5, 8), {noise(6, 3, 9)}};
  const Matrix features = noise(1, 4, 10);
  compute::Dense<Index> neighbours(1, 2);
  neighbours.values = {4, 1};
  // Two neighbours count for 2.8 edges, so this loop has half of the weight.
  constexpr float kLoop = 2.8F;
  const auto layer = [&](const Matrix& own, compute::In weights, const Matrix& messages) {
    const Matrix heard =
        naive_product(Matrix(1, 2, 0.5F), select_rows(messages, neighbours.values));
    Matrix sum = blend(naive_product(own, download(device(), weights)), heard, 0.5F);
    for (float& value : sum.values) value = std::max(value, 0.F);
    return sum;
  };
  const Matrix hidden =
      layer(join_columns(features, Matrix(1, 1, 1)), layers.first, anchors.first_messages);
  const Matrix embedding = layer(hidden, layers.second[0], anchors.second_messages[0]);
  ASSERT_GT(std::ranges::max(embedding.values), 0);
  EXPECT_TRUE(
      near(predict_attached(device(), network, anchors, {neighbours}, kLoop, features).graph,
           naive_product(embedding, download(device(), layers.head[0]))));
}

TEST(Statistics, RanksMatchCounting) {
  for (compute::Key seed = 0; seed < 20; ++seed) {
    std::vector<float> values = noise(1, 1 + 30 * seed, seed).values;
    for (float& value : values) value = value > 1.5F ? NAN : std::round(3 * value);
    const std::vector<float> ranks = compute::mid_ranks(values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto below =
          std::ranges::count_if(values, [&](float value) { return value < values[i]; });
      if (std::isnan(values[i])) {
        EXPECT_TRUE(std::isnan(ranks[i]));
      } else {
        EXPECT_EQ(ranks[i], below + (std::ranges::count(values, values[i]) + 1) / 2.F);
      }
    }
  }
}

}  // namespace
}  // namespace priorgraph::learn
