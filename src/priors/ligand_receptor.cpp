#include "priorgraph/priors/ligand_receptor.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::priors {
namespace {

std::vector<LigandReceptorPair> pairs_of(io::Table table) {
  auto ligand = table.find_column({"ligand_gene_symbol", "ligand_symbol", "source_genesymbol",
                                   "ligand", "ligands", "source", "from"});
  auto receptor = table.find_column({"receptor_gene_symbol", "receptor_symbol", "target_genesymbol",
                                     "receptor", "receptors", "target", "to"});
  if (!ligand || !receptor) {
    if (ligand || receptor || table.header.size() != 2) {
      throw InputError(table.path, "needs the columns 'ligand' and 'receptor', but has " +
                                       io::some_of(table.header));
    }
    table.rows.push_back(table.header);
    ligand = 0;
    receptor = 1;
  }
  std::vector<LigandReceptorPair> pairs;
  for (const auto& row : table.rows) {
    if (io::is_missing(row[*ligand]) || io::is_missing(row[*receptor])) continue;
    pairs.push_back({io::upper_case(row[*ligand]), io::upper_case(row[*receptor])});
  }
  if (pairs.empty()) throw InputError(table.path, "has no ligand-receptor pairs");
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

struct Node {
  std::vector<std::string> genes;
  std::vector<Node*> partners;
  /// The last walk that came here.
  Index visitor = -1;
};

}  // namespace

std::vector<LigandReceptorPair> read_ligand_receptor(const parallel::Comm& comm,
                                                     const std::string& path) {
  std::vector<LigandReceptorPair> pairs;
  if (!path.empty()) comm.agree([&] { pairs = pairs_of(io::read_table(path)); });
  return pairs;
}

std::vector<std::string> genes_of_complex(std::string_view complex) {
  std::vector<std::string> genes;
  std::istringstream parts{std::string(complex)};
  for (std::string gene; std::getline(parts, gene, '_');) genes.push_back(gene);
  return genes;
}

GeneSets walk_sets(const std::vector<LigandReceptorPair>& pairs, compute::Key seed, int nodes) {
  std::map<std::string_view, Node> ligands;
  std::map<std::string_view, Node> receptors;
  for (const auto& [ligand, receptor] : pairs) {
    ligands[ligand].partners.push_back(&receptors[receptor]);
    receptors[receptor].partners.push_back(&ligands[ligand]);
  }
  for (auto* side : {&ligands, &receptors}) {
    for (auto& [name, node] : *side) node.genes = genes_of_complex(name);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  for (auto& [name, start] : ligands) {
    auto& genes = sets.emplace_back(name, std::vector<std::string>()).second;
    const compute::Key walk = compute::mix(seed, compute::key_of(name));
    Node* node = &start;
    for (int step = 0; step < nodes; ++step) {
      if (std::exchange(node->visitor, std::ssize(sets)) != std::ssize(sets)) {
        genes.insert(genes.end(), node->genes.begin(), node->genes.end());
      }
      node =
          node->partners[compute::uniform_below(compute::mix(walk, step), node->partners.size())];
    }
  }
  return make_gene_sets(std::move(sets));
}

}  // namespace priorgraph::priors
