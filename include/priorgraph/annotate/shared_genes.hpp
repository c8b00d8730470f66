#pragma once

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/annotate/options.hpp"
#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::annotate {

/// A saved model for the genes that it shares with a query; absent genes are never read as zeros.
///
/// Where the absent genes carry little of the model, they are cut from it. Otherwise, or for
/// another method, it is trained again from the sample of cells that it holds. Collective.
Model for_shared_genes(compute::Device& device, Model model, const features::SharedGenes& shared,
                       const ModelOptions& options, parallel::Log& log);

}  // namespace priorgraph::annotate
