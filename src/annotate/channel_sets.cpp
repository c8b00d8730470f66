#include "channel_sets.hpp"

#include <algorithm>

#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/priors/channels.hpp"

namespace priorgraph::annotate {
namespace {

constexpr Index kDeNovoSets = 300;

// In place of pathways: the most relevant genes, each with those that vary with it.
priors::GeneSets gene_modules(compute::Device& device, const Model& model,
                              const std::vector<float>& relevance) {
  std::vector<std::string> genes;
  for (std::size_t gene = 0; gene < relevance.size(); ++gene) {
    if (relevance[gene] > 0) genes.push_back(model.gene_names()[gene]);
  }
  std::vector<Index> seeds = features::top_positive(relevance, kDeNovoSets);
  for (Index& seed : seeds) seed = model.profile.column_of_gene[seed];
  return priors::coexpression_sets(device, genes, model.axes, seeds);
}

// In place of ligand-receptor walks: the genes that set one type above another.
priors::GeneSets contrast_sets(const Model& model, const features::TypeStatistics& statistics,
                               const std::vector<float>& relevance) {
  const std::vector<std::string>& types = model.types.names;
  const Index others = std::max<Index>(kDeNovoSets / model.types.size(), 2);
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  for (const features::Contrast& contrast :
       features::contrast_genes(statistics, relevance, others, 30)) {
    sets.emplace_back(types[contrast.type] + " over " + types[contrast.other],
                      std::vector<std::string>());
    for (const Index gene : contrast.genes) sets.back().second.push_back(model.gene_names()[gene]);
  }
  return priors::make_gene_sets(std::move(sets));
}

}  // namespace

std::vector<Channel> choose_channels(compute::Device& device, const Model& model,
                                     const Priors& given,
                                     const features::TypeStatistics& statistics,
                                     const std::vector<float>& relevance,
                                     const ModelOptions& options, parallel::Log& log) {
  std::vector<Channel> channels;
  const auto add = [&](const std::string& title, const priors::GeneSets& sets, const auto& learn) {
    if (options.channels != "both" && options.channels != title) return;
    Channel channel{title, options.random_sets ? priors::shuffled(sets, options.seed) : sets};
    const auto keep_learned = [&] {
      channel.de_novo = true;
      return channel.sets = learn();
    };
    priors::choose_sets(title, channel.sets, model.genes, keep_learned, log);
    channels.push_back(std::move(channel));
  };
  add(kLigandReceptorChannel, given.ligand_receptor,
      [&] { return contrast_sets(model, statistics, relevance); });
  add(kPathwayChannel, given.pathways, [&] { return gene_modules(device, model, relevance); });
  return channels;
}

}  // namespace priorgraph::annotate
