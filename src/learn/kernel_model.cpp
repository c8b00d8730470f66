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

struct InnerFold {
  std::vector<Index> training;
  std::vector<Index> held_out;
  Kernels within;
  Kernels across;
};

InnerFold make_fold(Device& device, const Matrix& features, const Components& components,
                    std::span<const std::int32_t> folds, std::int32_t fold) {
  std::vector<Index> training;
  std::vector<Index> held_out;
  for (Index i = 0; i < features.rows; ++i) (folds[i] == fold ? held_out : training).push_back(i);
  Matrix support = select_rows(features, training);
  const auto weights = relevance_weights(device, support, select_rows(components.scores, training),
                                         components.damping);
  compute::scale_columns(support, weights);
  Kernels across(device, weighted(select_rows(features, held_out), weights), support);
  return {std::move(training), std::move(held_out), Kernels(device, support, support),
          std::move(across)};
}

/// One setting's predictions from the other folds, for some leading components.
struct Trial {
  Matrix predicted;
  /// Squared, for each band; infinite for those that were not tried.
  std::vector<double> errors;
};

Trial try_setting(Device& device, const std::vector<InnerFold>& folds, const Matrix& scores,
                  Setting setting, Index count) {
  std::vector<Index> leading(count);
  std::iota(leading.begin(), leading.end(), 0);
  std::vector<Matrix> solved(folds.size());
  parallel::for_each(std::ssize(folds), [&](Index f) {
    solved[f] =
        folds[f].within.coefficients(setting, select_block(scores, folds[f].training, leading));
  });
  Trial trial{Matrix(scores.rows, count), std::vector<double>(band_of(count - 1) + 1)};
  std::vector<double> squares(count);
  for (std::size_t f = 0; f < folds.size(); ++f) {
    const Matrix predicted = multiply(device, folds[f].across.mixed(setting), solved[f]);
    for (Index i = 0; const Index row : folds[f].held_out) {
      std::ranges::copy(predicted.row(i++), trial.predicted.row(row).begin());
      for (Index j = 0; j < count; ++j)
        squares[j] += std::pow(trial.predicted(row, j) - scores(row, j), 2.0);
    }
  }
  for (Index j = 0; j < count; ++j) trial.errors[band_of(j)] += squares[j];
  trial.errors.resize(band_of(scores.columns - 1) + 1, INFINITY);
  return trial;
}

/// How much each trial counts for a band: by the likelihood of its errors, so that near ties are
/// averaged and not decided by chance.
std::vector<float> shares_in_band(const std::vector<Trial>& trials, int band) {
  // Half of what independent normal errors would give, as the folds share their training rows.
  constexpr double kSharpness = 0.25;
  constexpr double kNegligible = 0.1;
  const auto error_of = [band](const Trial& trial) { return trial.errors[band]; };
  const double least = error_of(*std::ranges::min_element(trials, {}, error_of));
  std::vector<float> shares(trials.size());
  std::ranges::transform(trials, shares.begin(), [&](const Trial& trial) {
    const double excess = (error_of(trial) - least) / (least + 1e-12);
    return std::max(0.0, std::exp(-kSharpness * trial.predicted.rows * excess) - kNegligible);
  });
  const float total = std::reduce(shares.begin(), shares.end());
  for (float& share : shares) share /= total;
  return shares;
}

// Errors fall and then rise along the settings, and sooner for the small components, which are
// most of the work. Those whose last trial counts for nothing are not tried further.
std::vector<Trial> try_settings(Device& device, const Matrix& features,
                                const Components& components,
                                std::span<const std::int32_t> numbers) {
  std::vector<InnerFold> folds;
  for (std::int32_t fold = std::ranges::max(numbers); fold >= 0; --fold)
    folds.push_back(make_fold(device, features, components, numbers, fold));
  std::vector<Trial> trials;
  for (Index count = components.scores.columns; count > 0 && trials.size() < kSettings.size();) {
    trials.push_back(
        try_setting(device, folds, components.scores, kSettings[trials.size()], count));
    while (count > 0 && shares_in_band(trials, band_of(count - 1)).back() == 0) --count;
  }
  return trials;
}

}  // namespace

KernelFit fit_kernel_model(Device& device, const Matrix& features, const Matrix& responses,
                           std::span<const std::int32_t> folds) {
  const Components components = principal_responses(device, responses);
  const std::vector<Trial> trials = try_settings(device, features, components, folds);

  const Matrix zeros(responses.rows, responses.columns);
  KernelFit fit{{.radial = zeros, .linear = zeros}, zeros};
  KernelModel& model = fit.model;
  model.weights = relevance_weights(device, features, components.scores, components.damping);
  model.support = weighted(features, model.weights);
  const Kernels kernels(device, model.support, model.support);
  for (std::size_t s = 0; s < trials.size(); ++s) {
    std::vector<Index> chosen;
    std::vector<float> shares;
    for (Index j = 0; j < responses.columns; ++j) {
      if (const float share = shares_in_band(trials, band_of(j))[s]; share > 0) {
        chosen.push_back(j);
        shares.push_back(share);
      }
    }
    if (chosen.empty()) continue;
    const Matrix axes = weighted(select_columns(components.axes, chosen), shares);
    const auto by_response = [&](const Matrix& by_component) {
      return multiply(device, by_component, axes, {.transpose_b = true});
    };
    const Matrix coefficients =
        by_response(kernels.coefficients(kSettings[s], select_columns(components.scores, chosen)));
    compute::add_scaled(model.radial, coefficients, 1);
    compute::add_scaled(model.linear, coefficients, kSettings[s].linear);
    compute::add_scaled(fit.held_out, by_response(select_columns(trials[s].predicted, chosen)), 1);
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
