#pragma once

#include <vector>

#include "priorgraph/features/type_statistics.hpp"

namespace priorgraph::markers {

/// A weighted bipartite graph. Its nodes are numbered types first, then genes.
struct TypeGeneGraph {
  /// The genes that were kept, ascending.
  std::vector<std::int32_t> genes;
  /// Types by kept genes; 0 is no edge.
  compute::Matrix weights;

  Index types() const { return weights.rows; }
  Index nodes() const { return weights.rows + weights.columns; }
};

/// Keeps the genes that more than `least_share` of some type's cells express. So that shallow data
/// has markers too, each type also keeps its `least_genes` most widely expressed genes.
TypeGeneGraph make_type_gene_graph(const features::TypeStatistics& statistics, float least_share,
                                   Index least_genes);

}  // namespace priorgraph::markers
