#pragma once

#include "priorgraph/annotate/options.hpp"
#include "priorgraph/annotate/reference.hpp"
#include "priorgraph/io/checkpoints.hpp"

namespace priorgraph::annotate {

/// Reads the reference twice, and keeps only coordinates and graphs for each cell. Collective.
Model train(compute::Device& device, const Reference& reference, const Priors& priors,
            const ModelOptions& options, io::Checkpoints& checkpoints, parallel::Log& log);

/// The sample's size, and the network's input width, once their defaults are worked out.
Index sample_size(const ModelOptions& options, Index types);
Index component_count(const ModelOptions& options, Index types);

}  // namespace priorgraph::annotate
