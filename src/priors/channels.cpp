#include "priorgraph/priors/channels.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::priors {

GeneSets coexpression_sets(compute::Device& device, const std::vector<std::string>& genes,
                           compute::Matrix loadings, const std::vector<Index>& seeds, Index size) {
  compute::normalise_rows(loadings);
  const compute::Matrix similarity =
      multiply(device, select_rows(loadings, seeds), loadings, {.transpose_b = true});
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  std::vector<Index> order(genes.size());
  const auto nearest = std::span(order).first(std::min(size, std::ssize(order)));
  for (Index i = 0; i < similarity.rows; ++i) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + std::ssize(nearest), {},
                              [&](Index gene) { return std::pair(-similarity(i, gene), gene); });
    auto& members = sets.emplace_back("near " + genes[seeds[i]], std::vector<std::string>()).second;
    for (const Index gene : nearest) members.push_back(genes[gene]);
  }
  return make_gene_sets(std::move(sets));
}

SetScorer choose_sets(const std::string& title, const GeneSets& given,
                      const features::GeneNames& genes, const std::function<GeneSets()>& learn_sets,
                      parallel::Log& log) {
  constexpr Index kFewestSets = 10;
  if (given.size() > 0) {
    SetScorer scorer = make_scorer(given, genes);
    const std::string usable =
        fmt::format("{} channel: {} of {} gene sets have 5 or more of the genes", title,
                    scorer.members.rows(), given.size());
    if (scorer.members.rows() >= kFewestSets) {
      log.note(usable);
      return scorer;
    }
    log.warn(usable + ", which is too few; check their species and kind of gene name");
  }
  SetScorer scorer = make_scorer(learn_sets(), genes, 1);
  log.note(fmt::format("{} channel: using {} de novo gene sets, learned from the reference", title,
                       scorer.members.rows()));
  return scorer;
}

features::Projection fit_channel(compute::Device& device, const compute::SparseRows& weights,
                                 const SetScorer& scorer, Index components) {
  return features::principal_components(device, weights, components, &scorer.members);
}

}  // namespace priorgraph::priors
