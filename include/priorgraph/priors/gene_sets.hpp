#pragma once

#include <string>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/io/parts.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::priors {

/// Named sets of upper-case gene names.
struct GeneSets {
  std::vector<std::string> names;
  /// Every gene that is in some set, once.
  std::vector<std::string> genes;
  /// Sets by genes, holding 1s.
  compute::SparseRows members;

  Index size() const { return std::ssize(names); }
};

/// Orders the sets by name, and drops repeats within each.
GeneSets make_gene_sets(std::vector<std::pair<std::string, std::vector<std::string>>> sets);

/// A GMT file: on each line a name, a description and genes. No sets for an empty path. Collective.
GeneSets read_gmt(const parallel::Comm& comm, const std::string& path);

/// As many sets, of the same sizes, of genes drawn at random from all of theirs. A control.
GeneSets shuffled(const GeneSets& sets, compute::Key seed);

void put_gene_sets(io::Parts& parts, const std::string& name, const GeneSets& sets);
GeneSets get_gene_sets(const io::Parts& parts, const std::string& name);

}  // namespace priorgraph::priors
