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

/// Each cell's probability of each type. If the cells are all zero in many markers that they should
/// express, the classifier is first refitted without those, from the model's sample. Collective.
compute::Matrix marker_probabilities(compute::Device& device, const Model& model,
                                     const features::Cells& cells, const ModelOptions& options,
                                     parallel::Log& log);

}  // namespace priorgraph::annotate
