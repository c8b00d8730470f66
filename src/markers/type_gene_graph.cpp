#include "priorgraph/markers/type_gene_graph.hpp"

#include <algorithm>

namespace priorgraph::markers {
namespace {

std::vector<std::int32_t> kept_by_type(std::span<const float> shares, float least_share,
                                       Index least_genes) {
  const auto genes_above = [&](float least) {
    std::vector<std::int32_t> genes;
    for (std::int32_t gene = 0; gene < std::ssize(shares); ++gene) {
      if (shares[gene] > least) genes.push_back(gene);
    }
    return genes;
  };
  std::vector<std::int32_t> genes = genes_above(least_share);
  if (std::ssize(genes) >= least_genes) return genes;
  genes = genes_above(0);
  std::ranges::stable_sort(genes, std::greater{}, [&](std::int32_t gene) { return shares[gene]; });
  genes.resize(std::min(std::ssize(genes), least_genes));
  return genes;
}

}  // namespace

TypeGeneGraph make_type_gene_graph(const features::TypeStatistics& statistics, float least_share,
                                   Index least_genes) {
  const compute::Matrix& shares = statistics.expressing;
  std::vector<bool> kept(shares.columns);
  for (Index type = 0; type < shares.rows; ++type) {
    for (const auto gene : kept_by_type(shares.row(type), least_share, least_genes)) {
      kept[gene] = true;
    }
  }
  TypeGeneGraph graph;
  for (std::int32_t gene = 0; gene < shares.columns; ++gene) {
    if (kept[gene]) graph.genes.push_back(gene);
  }
  // The share that expresses a gene, times the mean over those cells, is the mean over all.
  graph.weights = {shares.rows, std::ssize(graph.genes)};
  for (Index type = 0; type < shares.rows; ++type) {
    std::ranges::transform(graph.genes, graph.weights.row(type).begin(),
                           [&](std::int32_t gene) { return statistics.mean(type, gene); });
  }
  return graph;
}

}  // namespace priorgraph::markers
