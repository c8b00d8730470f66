#include "priorgraph/features/gene_match.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "gene_names.hpp"
#include "gene_route.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

using Numbers = std::vector<std::int32_t>;

constexpr Index kFewestSharedGenes = 50;

/// Makes one gene of the features that share their first name, in sorted order.
GeneNames merge_repeats(const GeneNames& features, Numbers& gene_of_feature) {
  const std::vector<std::string>& names = features[0].names;
  Numbers order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::int32_t feature) { return std::string_view(names[feature]); });
  GeneNames genes;
  for (const io::NameColumn& naming : features) genes.push_back({naming.title, {}});
  gene_of_feature.assign(names.size(), -1);
  for (const std::int32_t feature : order) {
    if (names[feature].empty()) continue;
    const bool repeat = !genes[0].names.empty() && genes[0].names.back() == names[feature];
    for (std::size_t i = 0; i < genes.size(); ++i) {
      const std::string& name = features[i].names[feature];
      if (!repeat) {
        genes[i].names.push_back(name);
      } else if (genes[i].names.back() != name && genes[i].names.back().size() < 100) {
        genes[i].names.back() += kNameSeparator + name;
      }
    }
    gene_of_feature[feature] = static_cast<std::int32_t>(genes[0].names.size()) - 1;
  }
  return genes;
}

std::string examples_of(const GeneNames& genes) {
  std::vector<std::string> examples;
  const std::vector<std::string>& names = genes[0].names;
  for (std::size_t i = names.size() / 8; i < names.size(); i += names.size() / 4 + 1) {
    if (!names[i].empty()) examples.push_back(names[i]);
  }
  return io::some_of(examples);
}

/// A handful of genes says nothing about a cell, and a small share of two long lists is chance.
void require_overlap(Index shared, const Dataset& dataset, const GeneNames& genes,
                     const std::string& owner) {
  const Index listed = genes[0].names.size();
  const Index needed = std::max(std::min(kFewestSharedGenes, (listed + 1) / 2),
                                std::min(listed, dataset.gene_count()) / 20);
  if (shared >= needed) return;
  const char* cause =
      "the likely cause is another species (letter case is already ignored); pass an ortholog "
      "table with --gene-map";
  if (are_ids(genes[0].names) != are_ids(dataset.genes[0].names)) {
    cause =
        "one side has ids and the other symbols; pass a table of both with --gene-map, or name a "
        "column with --gene-column";
  } else if (2 * shared > dataset.gene_count()) {
    cause = "the file has too few genes; use the matrix with all genes";
  }
  throw InputError(dataset.path,
                   fmt::format("only {} of its {} genes are among the {} of {}, and {} are needed. "
                               "It has names such as {}, against {}: {}",
                               shared, dataset.gene_count(), listed, owner, needed,
                               examples_of(dataset.genes), examples_of(genes), cause));
}

void note_merges(const Dataset& dataset, const Numbers& gene_of_feature, Index genes,
                 parallel::Log& log) {
  const Index repeats =
      std::ssize(gene_of_feature) - std::ranges::count(gene_of_feature, -1) - genes;
  if (repeats == 0) return;
  log.note(fmt::format("{}: {} features repeat a gene; the expression of each such gene is summed",
                       dataset.path, repeats));
}

/// Adds the routes from `datasets` to `shared`, and returns the new number of each of `genes`,
/// which is -1 unless all data sets have it.
Numbers keep_common(const GeneNames& genes, const std::string& owner,
                    std::span<const Dataset> datasets, const GeneMap& map, SharedGenes& shared,
                    parallel::Log& log) {
  const Index listed = genes[0].names.size();
  std::vector<std::size_t> found_in(listed, 0);
  for (std::size_t file = 0; file < datasets.size(); ++file) {
    const Dataset& dataset = datasets[file];
    Route route = find_route(dataset.genes, genes, map);
    for (const std::int32_t gene : route.gene_of_feature) {
      if (gene >= 0 && found_in[gene] == file) ++found_in[gene];
    }
    require_overlap(std::ranges::count(found_in, file + 1), dataset, genes, owner);
    log.note(fmt::format("{}: has {} of the {} genes of {} ({:.1f} % missing), by {}", dataset.path,
                         route.genes, listed, owner, 100.0 * (listed - route.genes) / listed,
                         route.description));
    note_merges(dataset, route.gene_of_feature, route.genes, log);
    shared.gene_of_feature[dataset.source.get()] = std::move(route.gene_of_feature);
  }

  Numbers new_gene(listed, -1);
  for (const io::NameColumn& naming : genes) shared.names.push_back({naming.title, {}});
  for (Index gene = 0; gene < listed; ++gene) {
    if (found_in[gene] < datasets.size()) continue;
    new_gene[gene] = static_cast<std::int32_t>(shared.genes().size());
    for (std::size_t i = 0; i < genes.size(); ++i)
      shared.names[i].names.push_back(genes[i].names[gene]);
  }
  for (auto& [source, gene_of_feature] : shared.gene_of_feature) {
    for (std::int32_t& gene : gene_of_feature) gene = gene < 0 ? -1 : new_gene[gene];
  }
  return new_gene;
}

}  // namespace

SharedGenes match_genes(std::span<const Dataset> datasets, const GeneMap& map, parallel::Log& log) {
  const Dataset& first = datasets.front();
  SharedGenes shared;
  Numbers& gene_of_feature = shared.gene_of_feature[first.source.get()];
  const GeneNames genes = merge_repeats(with_symbols(first.genes, map), gene_of_feature);
  note_merges(first, gene_of_feature, genes[0].names.size(), log);
  keep_common(genes, first.path, datasets.subspan(1), map, shared, log);
  return shared;
}

SharedGenes match_model_genes(const GeneNames& model, std::span<const Dataset> datasets,
                              const GeneMap& map, parallel::Log& log) {
  SharedGenes shared;
  shared.gene_of_model_gene = keep_common(model, "the model", datasets, map, shared, log);
  return shared;
}

}  // namespace priorgraph::features
