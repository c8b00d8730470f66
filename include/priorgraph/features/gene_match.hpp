#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/features/dataset.hpp"
#include "priorgraph/io/parts.hpp"

namespace priorgraph::features {

/// A table whose rows give one gene several names: ids and symbols, or orthologs.
struct GeneMap {
  std::string path;
  /// The table's columns of names.
  GeneNames columns;
  /// Rows of higher rank win where a name has several.
  std::vector<double> ranks;
};

/// An empty path gives an empty map. Collective.
GeneMap read_gene_map(const parallel::Comm& comm, const std::string& path);

/// The genes that all of some data sets have. Features with the same name are one gene, and their
/// expression is summed.
struct SharedGenes {
  /// What a model stores, to match later queries.
  GeneNames names;
  /// For each data set's source, the gene of each feature, or -1.
  std::map<const io::CellSource*, std::vector<std::int32_t>> gene_of_feature;
  /// Where a model was matched: the new number of each of its genes, or -1, for restrict_genes.
  std::vector<std::int32_t> gene_of_model_gene;

  /// Sorted and distinct.
  const std::vector<std::string>& genes() const { return names.front().names; }
};

/// The genes take the names that the first data set gives them. Too small an overlap is an
/// InputError. Needs no communication: all ranks get the same result or error.
SharedGenes match_genes(std::span<const Dataset> datasets, const GeneMap& map, parallel::Log& log);

/// As above, for the genes of a model, whose names and order are kept.
SharedGenes match_model_genes(const GeneNames& model, std::span<const Dataset> datasets,
                              const GeneMap& map, parallel::Log& log);

void put_gene_names(io::Parts& parts, const std::string& name, const GeneNames& names);
GeneNames get_gene_names(const io::Parts& parts, const std::string& name);

}  // namespace priorgraph::features
