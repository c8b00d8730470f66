#pragma once

#include "priorgraph/annotate/options.hpp"
#include "priorgraph/annotate/reference.hpp"

/// gCAnno's two annotators, which work on the model's marker genes.
namespace priorgraph::annotate {

/// `keys` are those of the reference's cells. Collective.
learn::LinearClassifier fit_marker_classifier(compute::Device& device, const Model& model,
                                              const Reference& reference,
                                              std::span<const compute::Key> keys,
                                              const ModelOptions& options);

/// Each cell's probability of each type. Collective.
compute::Matrix marker_probabilities(compute::Device& device, const Model& model,
                                     const features::Cells& cells);

}  // namespace priorgraph::annotate
