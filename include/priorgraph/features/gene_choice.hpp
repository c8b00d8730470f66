#pragma once

#include <vector>

#include "priorgraph/features/type_statistics.hpp"

namespace priorgraph::features {

/// The genes that best set one type above another.
struct Contrast {
  Index type;
  Index other;
  std::vector<Index> genes;
};

/// How much each gene should count, from 0 (not at all) to 1.
///
/// A thousand genes count, which vary more than others of their mean and do so between
/// types; so do those that part each type from the types most like it. The weight fades towards the
/// cut, so that it matters little where the cut falls.
std::vector<float> gene_relevance(const TypeStatistics& statistics);

/// For each type and the `others` types most like it over the relevant genes, up to `size` genes.
std::vector<Contrast> contrast_genes(const TypeStatistics& statistics,
                                     const std::vector<float>& relevance, Index others, Index size);

/// The positions of the largest positive scores, best first.
std::vector<Index> top_positive(const std::vector<float>& scores, Index count);

}  // namespace priorgraph::features
