#pragma once

#include <string>
#include <vector>

#include "priorgraph/priors/gene_sets.hpp"

namespace priorgraph::priors {

/// Upper-case names. A complex, A_B, stands for its genes.
struct LigandReceptorPair {
  std::string ligand;
  std::string receptor;

  auto operator<=>(const LigandReceptorPair&) const = default;
};

/// Sorted and distinct, from a table with ligand and receptor columns, or with just two columns.
/// No pairs for an empty path. Collective.
std::vector<LigandReceptorPair> read_ligand_receptor(const parallel::Comm& comm,
                                                     const std::string& path);

std::vector<std::string> genes_of_complex(std::string_view complex);

/// One set for each ligand: the genes on a uniform random walk from it that alternates between
/// receptors and ligands. scPriorGraph's authors take walks of 181 nodes.
GeneSets walk_sets(const std::vector<LigandReceptorPair>& pairs, compute::Key seed,
                   int nodes = 181);

}  // namespace priorgraph::priors
