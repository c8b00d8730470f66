#pragma once

#include <span>
#include <vector>

#include "priorgraph/annotate/options.hpp"
#include "priorgraph/annotate/reference.hpp"

namespace priorgraph::annotate {

/// A model that lacks only its classifier, and the coordinates of this rank's cells.
struct Embedding {
  Model model;
  std::vector<compute::Key> keys;
  compute::Matrix components;
  std::vector<compute::Matrix> channels;
};

/// The stages of training that read the reference: two passes, and a sample. Collective.
Embedding embed(compute::Device& device, const Reference& reference, const Priors& priors,
                const ModelOptions& options, parallel::Log& log);

/// A cell's weight by type: the inverse root of the type's size, so that all cells sum to 1.
/// Collective.
std::vector<float> type_weights(const parallel::Comm& comm, std::span<const std::int32_t> labels,
                                Index types);

}  // namespace priorgraph::annotate
