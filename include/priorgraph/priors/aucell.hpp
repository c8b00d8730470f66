#pragma once

#include <string>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/features/dataset.hpp"
#include "priorgraph/priors/gene_sets.hpp"

/// AUCell (Aibar et al. 2017). A cell's gene of rank r < T weighs T - r, and a set's score is the
/// sum over its genes, over the largest possible sum. Scores are thus linear in the weights, so a
/// projection of the scores is one of the weights, and thousands of sets cost no more than thirty.
namespace priorgraph::priors {

/// T
constexpr Index kTopRanks = 300;

/// Gene sets over the genes of some data.
struct SetScorer {
  std::vector<std::string> names;
  /// Sets by genes; each entry is 1 over its set's largest sum.
  compute::SparseRows members;
};

/// Looks the sets' genes up under any of their namings, and drops sets with too few present.
SetScorer make_scorer(const GeneSets& sets, const features::GeneNames& genes,
                      Index fewest_genes = 5);

/// Who wins a tie: a fixed, arbitrary order of the genes, drawn from their names.
std::vector<std::int32_t> tie_order(const std::vector<std::string>& genes);

/// Each cell's weights. Genes that are not above zero score nothing.
compute::SparseArray rank_weights(compute::Device& device, const compute::SparseView& cells,
                                  const std::int32_t* tie_order);
/// The same, from and to the host.
compute::SparseRows rank_weights(compute::Device& device, const compute::SparseRows& cells,
                                 const std::vector<std::int32_t>& tie_order);

/// Cells by sets.
compute::Matrix set_scores(const compute::SparseRows& weights, const SetScorer& scorer);

}  // namespace priorgraph::priors
