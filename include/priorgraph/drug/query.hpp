#pragma once

#include <span>

#include "priorgraph/drug/trained.hpp"

namespace priorgraph::drug {

/// The combined scores, for ResponseScale::estimate, of every sample of `dataset` for `drugs`. They
/// are returned on the root; a sample that expresses nothing gets NaN.
///
/// Expression of another kind than the model's is brought onto its scale where that can be done,
/// and is an InputError where not. Each rank gives a device of its own. Collective.
compute::Matrix score_query(const parallel::Comm& comm, compute::Device& device,
                            const TrainedModel& trained, const features::Dataset& dataset,
                            const features::GeneMap& map, std::span<const Index> drugs,
                            parallel::Log& log);

}  // namespace priorgraph::drug
