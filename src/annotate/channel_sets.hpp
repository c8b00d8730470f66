#pragma once

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/annotate/options.hpp"
#include "priorgraph/features/type_statistics.hpp"

namespace priorgraph::annotate {

/// The gene sets of each channel that `options` asks for: the given ones, or sets learned from the
/// reference. The model's profile genes and axes must be fitted.
std::vector<Channel> choose_channels(compute::Device& device, const Model& model,
                                     const Priors& given,
                                     const features::TypeStatistics& statistics,
                                     const std::vector<float>& relevance,
                                     const ModelOptions& options, parallel::Log& log);

}  // namespace priorgraph::annotate
