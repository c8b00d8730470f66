#pragma once

#include <string>
#include <vector>

#include "priorgraph/features/dataset.hpp"

namespace priorgraph::features {

/// Trimmed, upper-case and without an Ensembl version; "" for a missing name.
std::string clean_gene_name(std::string_view name);

/// Whether most are Ensembl ids or numbers, rather than symbols.
bool are_ids(const std::vector<std::string>& names);

/// The usable namings of a file's features, symbols first, with "" for all that are not genes.
GeneNames name_genes(const std::string& path, const io::FeatureTable& features,
                     const DatasetOptions& options);

}  // namespace priorgraph::features
