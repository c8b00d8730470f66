#include "priorgraph/learn/kernel_model.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::learn {
namespace {

using compute::Device;
using compute::Matrix;

/// The kernel radial + `linear` * inner product, with `penalty` on its diagonal.
struct Setting {
  float linear;
  float penalty;
};

// From the stiffest fit to the closest. Among many features the radial kernel acts as a penalty of
// its own, so strong signals need more of the linear one, not a still smaller penalty.
constexpr std::array<Setting, 8> kSettings{
    {{0, 100}, {0, 10}, {0, 3}, {0, 1}, {0, 0.2F}, {0.5F, 0.2F}, {3, 0.2F}, {20, 0.2F}}};

/// Components 0, 1, 2 and 3, 4 to 7, and so on share a setting: one each would follow noise.
int band_of(Index component) { return std::bit_width(static_cast<std::uint64_t>(component)); }

std::vector<float> squared_lengths(const Matrix& rows) {
  std::vector<float> lengths(rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    const auto row = rows.row(i);
    lengths[i] = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.F);
  }
  return lengths;
}

struct Kernels {
  Matrix linear;
  Matrix radial;

  Kernels(Device& device, const Matrix& rows, const Matrix& support)
      : linear(&rows == &support ? gram(device, rows)
                                 : multiply(device, rows, support, {.transpose_b = true})),
        radial(rows.rows, support.rows) {
    const std::vector<float> row_lengths = squared_lengths(rows);
    const std::vector<float> support_lengths = squared_lengths(support);
    parallel::for_blocks(rows.rows, 64, [&](Range block) {
      for (Index i = block.begin; i < block.end; ++i) {
        for (Index j = 0; j < support.rows; ++j) {
          // Two Gaussians: a wide one for trends, and a narrow one for close relatives.
          const float wide = std::exp(linear(i, j) - (row_lengths[i] + support_lengths[j]) / 2);
          radial(i, j) = 0.5F * wide + 0.75F * (wide * wide) * (wide * wide);
        }
      }
    });
  }

  Matrix mixed(Setting setting) const {
    Matrix sum = radial;
    if (setting.linear > 0) compute::add_scaled(sum, linear, setting.linear);
    return sum;
  }

  /// For the kernels of the support with itself.
  Matrix coefficients(Setting setting, Matrix targets) const {
    Matrix system = mixed(setting);
    for (Index i = 0; i < system.rows; ++i) system(i, i) += setting.penalty;
    return compute::solve_positive(std::move(system), std::move(targets));
  }
};

struct Components {
  /// Responses by components.
  Matrix axes;
  Matrix scores;
  /// Keeps the largest components, such as general sensitivity, from choosing the features alone.
  std::vector<float> damping;
};

Components principal_responses(Device& device, const Matrix& responses) {
  const compute::Eigensystem system = compute::symmetric_eigen(
      compute::convert<double>(multiply(device, responses, responses, {.transpose_a = true})));
  Components components{.axes = compute::convert<float>(system.vectors)};
  components.scores = multiply(device, responses, components.axes);
  for (const double squares : system.values) {
    components.damping.push_back(1 / std::sqrt(1 + std::abs(squares) / responses.rows / 3));
  }
  return components;
}

std::vector<float> relevance_weights(Device& device, const Matrix& features, Matrix scores,
                                     std::span<const float> damping) {
  compute::scale_columns(scores, damping);
  std::vector<float> weights =
      squared_lengths(multiply(device, features, scores, {.transpose_a = true}));

  const double total = std::reduce(weights.begin(), weights.end(), 0.0);
  for (float& weight : weights)
    weight = std::sqrt(total > 0 ? weight / total : 1.0 / weights.size());
  return weights;
}

Matrix weighted(Matrix features, std::span<const float> weights) {
  compute::scale_columns(features, weights);
  return features;
}

/// For each setting, every row's scores as predicted from the other folds.
std::vector<Matrix> cross_validate(Device& device, const Matrix& features,
                                   const Components& components,
                                   std::span<const std::int32_t> folds) {
  std::vector predictions(kSettings.size(), Matrix(features.rows, components.scores.columns));
  for (std::int32_t fold = std::ranges::max(folds); fold >= 0; --fold) {
    std::array<std::vector<Index>, 2> sides;
    for (Index i = 0; i < features.rows; ++i) sides[folds[i] == fold ? 1 : 0].push_back(i);
    const Matrix targets = select_rows(components.scores, sides[0]);
    Matrix support = select_rows(features, sides[0]);
    const auto weights = relevance_weights(device, support, targets, components.damping);
    compute::scale_columns(support, weights);
    const Kernels within(device, support, support);
    const Kernels across(device, weighted(select_rows(features, sides[1]), weights), support);
    std::vector<Matrix> solved(kSettings.size());
    parallel::for_each(kSettings.size(),
                       [&](Index s) { solved[s] = within.coefficients(kSettings[s], targets); });
    for (std::size_t s = 0; s < kSettings.size(); ++s) {
      const Matrix predicted = multiply(device, across.mixed(kSettings[s]), solved[s]);
      for (Index i = 0; i < predicted.rows; ++i) {
        std::ranges::copy(predicted.row(i), predictions[s].row(sides[1][i]).begin());
      }
    }
  }
  return predictions;
}

/// Settings by components. Within a band, a setting counts by the likelihood of its errors, so that
/// near ties are averaged and not decided by chance.
Matrix weigh_settings(const std::vector<Matrix>& predictions, const Matrix& scores) {
  // Half of what independent normal errors would give, as the folds share their training rows.
  constexpr double kSharpness = 0.25;
  constexpr double kNegligible = 0.1;
  compute::Precise errors(band_of(scores.columns - 1) + 1, kSettings.size());
  for (Index s = 0; s < errors.columns; ++s) {
    std::vector<double> squares(scores.columns);
    for (Index i = 0; i < scores.rows; ++i) {
      for (Index j = 0; j < scores.columns; ++j) {
        const double error = predictions[s](i, j) - scores(i, j);
        squares[j] += error * error;
      }
    }
    for (Index j = 0; j < scores.columns; ++j) errors(band_of(j), s) += squares[j];
  }
  Matrix shares(errors.columns, scores.columns);
  for (Index j = 0; j < scores.columns; ++j) {
    const auto band = errors.row(band_of(j));
    const double least = std::ranges::min(band);
    std::array<double, kSettings.size()> odds{};
    std::ranges::transform(band, odds.begin(), [&](double error) {
      return std::max(0.0, std::exp(kSharpness * scores.rows * (least - error) / (least + 1e-12)) -
                               kNegligible);
    });
    for (Index s = 0; s < shares.rows; ++s)
      shares(s, j) = odds[s] / std::reduce(odds.begin(), odds.end());
  }
  return shares;
}

}  // namespace

KernelFit fit_kernel_model(Device& device, const Matrix& features, const Matrix& responses,
                           std::span<const std::int32_t> folds) {
  const Components components = principal_responses(device, responses);
  const std::vector<Matrix> predictions = cross_validate(device, features, components, folds);
  const Matrix shares = weigh_settings(predictions, components.scores);

  const Matrix zeros(responses.rows, responses.columns);
  KernelFit fit{{.radial = zeros, .linear = zeros}, zeros};
  KernelModel& model = fit.model;
  model.weights = relevance_weights(device, features, components.scores, components.damping);
  model.support = weighted(features, model.weights);
  const Kernels kernels(device, model.support, model.support);
  for (std::size_t s = 0; s < kSettings.size(); ++s) {
    std::vector<Index> chosen;
    for (Index j = 0; j < shares.columns; ++j) {
      if (shares(s, j) > 0) chosen.push_back(j);
    }
    if (chosen.empty()) continue;
    const Matrix axes = select_columns(weighted(components.axes, shares.row(s)), chosen);
    const auto by_response = [&](const Matrix& by_component) {
      return multiply(device, by_component, axes, {.transpose_b = true});
    };
    const Matrix coefficients =
        by_response(kernels.coefficients(kSettings[s], select_columns(components.scores, chosen)));
    compute::add_scaled(model.radial, coefficients, 1);
    compute::add_scaled(model.linear, coefficients, kSettings[s].linear);
    compute::add_scaled(fit.held_out, by_response(select_columns(predictions[s], chosen)), 1);
  }
  return fit;
}

Matrix predict(Device& device, const KernelModel& model, const Matrix& features) {
  const Kernels kernels(device, weighted(features, model.weights), model.support);
  Matrix predicted = multiply(device, kernels.radial, model.radial);
  compute::add_scaled(predicted, multiply(device, kernels.linear, model.linear), 1);
  return predicted;
}

}  // namespace priorgraph::learn
