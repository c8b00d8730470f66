#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

/// Multi-task kernel ridge regression. Everything here is rank-local.
///
/// Responses are turned into their principal components, since a few shared ones carry most of
/// what can be predicted, and bands of components each choose their own penalty and kernel.
/// Features are weighted by how strongly they correlate with the responses.
namespace priorgraph::learn {

struct KernelModel {
  /// What each feature is multiplied by; weighted rows have a mean squared length of 1.
  std::vector<float> weights;
  /// The weighted training rows.
  compute::Matrix support;
  /// Training rows by responses: the coefficients of the radial and of the linear kernel.
  compute::Matrix radial;
  compute::Matrix linear;
};

struct KernelFit {
  KernelModel model;
  /// Each training row's prediction by a model that saw none of its fold, weights included.
  compute::Matrix held_out;
};

/// Features and responses have mean 0, variance about 1 and no gaps. `folds` numbers each row's
/// inner fold, from 0; there are at least two. Memory grows with the square of the rows.
KernelFit fit_kernel_model(compute::Device& device, const compute::Matrix& features,
                           const compute::Matrix& responses, std::span<const std::int32_t> folds);

compute::Matrix predict(compute::Device& device, const KernelModel& model,
                        const compute::Matrix& features);

}  // namespace priorgraph::learn
