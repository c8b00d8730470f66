#pragma once

#include <functional>
#include <string>
#include <vector>

#include "priorgraph/features/components.hpp"
#include "priorgraph/parallel/log.hpp"
#include "priorgraph/priors/aucell.hpp"

/// A channel is one kind of gene set, as coordinates for cells: the leading components of its
/// AUCell scores.
namespace priorgraph::priors {

/// For each seed gene, a set of the `size` genes whose loadings point most nearly its way.
/// `loadings` has a row for each of `genes`.
GeneSets coexpression_sets(compute::Device& device, const std::vector<std::string>& genes,
                           compute::Matrix loadings, const std::vector<Index>& seeds,
                           Index size = 25);

/// The given sets if at least ten of them are usable, or else those that `learn_sets` derives from
/// the data. The log says which. `title` names the channel there.
SetScorer choose_sets(const std::string& title, const GeneSets& given,
                      const features::GeneNames& genes, const std::function<GeneSets()>& learn_sets,
                      parallel::Log& log);

/// From rank weights to the channel's coordinates, fitted on all ranks' weights. Collective.
features::Projection fit_channel(compute::Device& device, const compute::SparseRows& weights,
                                 const SetScorer& scorer, Index components = 30);

}  // namespace priorgraph::priors
