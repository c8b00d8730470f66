#include "priorgraph/priors/aucell.hpp"

#include <algorithm>
#include <unordered_map>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::priors {

SetScorer make_scorer(const GeneSets& sets, const features::GeneNames& genes, Index fewest_genes) {
  std::unordered_map<std::string_view, std::int32_t> in_sets;
  for (const std::string& gene : sets.genes) in_sets.emplace(gene, in_sets.size());
  const Index gene_count = std::ssize(genes.front().names);
  std::vector<std::int32_t> in_data(sets.genes.size(), -1);
  std::vector<bool> taken(gene_count);
  for (const io::NameColumn& naming : genes) {
    for (std::int32_t gene = 0; gene < gene_count; ++gene) {
      const auto found = taken[gene] ? in_sets.end() : in_sets.find(naming.names[gene]);
      if (found == in_sets.end() || in_data[found->second] >= 0) continue;
      in_data[found->second] = gene;
      taken[gene] = true;
    }
  }
  const compute::SparseRows present = compute::map_columns(sets.members, in_data, gene_count);
  SetScorer scorer{.members = {.columns = gene_count}};
  for (Index set = 0; set < sets.size(); ++set) {
    const Index size = std::ssize(present.row_indices(set));
    if (size < fewest_genes) continue;
    const Index ranked = std::min(size, kTopRanks - 1);
    const Index largest_sum = ranked * kTopRanks - ranked * (ranked + 1) / 2;
    for (const auto gene : present.row_indices(set)) scorer.members.push(gene, 1.F / largest_sum);
    scorer.members.end_row();
    scorer.names.push_back(sets.names[set]);
  }
  return scorer;
}

std::vector<std::int32_t> tie_order(const std::vector<std::string>& genes) {
  std::vector<std::pair<compute::Key, Index>> keyed;
  keyed.reserve(genes.size());
  for (const std::string& gene : genes) keyed.emplace_back(compute::key_of(gene), keyed.size());
  std::ranges::sort(keyed);
  std::vector<std::int32_t> order(genes.size());
  for (std::int32_t place = 0; place < std::ssize(keyed); ++place)
    order[keyed[place].second] = place;
  return order;
}

compute::SparseArray rank_weights(compute::Device& device, const compute::SparseView& cells,
                                  const std::int32_t* tie_order) {
  const auto genes = compute::zeros<std::int32_t>(device, cells.rows, kTopRanks - 1);
  const auto weights = compute::zeros(device, cells.rows, kTopRanks - 1);
  device.rank_columns(cells, tie_order, genes, weights);
  return as_sparse(device, genes, weights, cells.columns);
}

compute::SparseRows rank_weights(compute::Device& device, const compute::SparseRows& cells,
                                 const std::vector<std::int32_t>& tie_order) {
  return download(device,
                  rank_weights(device, lend(device, cells), compute::lend(device, tie_order).data));
}

compute::Matrix set_scores(const compute::SparseRows& weights, const SetScorer& scorer) {
  const compute::SparseRows sets_of_gene = compute::transpose(scorer.members);
  compute::Matrix scores(weights.rows(), scorer.members.rows());
  parallel::for_blocks(weights.rows(), 64, [&](Range cells) {
    for (Index cell = cells.begin; cell < cells.end; ++cell) {
      for (Index at = weights.offsets[cell]; at < weights.offsets[cell + 1]; ++at) {
        const std::int32_t gene = weights.indices[at];
        for (Index i = sets_of_gene.offsets[gene]; i < sets_of_gene.offsets[gene + 1]; ++i) {
          scores(cell, sets_of_gene.indices[i]) += weights.values[at] * sets_of_gene.values[i];
        }
      }
    }
  });
  return scores;
}

}  // namespace priorgraph::priors
