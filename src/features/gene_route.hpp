#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::features {

/// Separates the names that one merged gene has in a naming other than the first.
constexpr char kNameSeparator = '\t';

/// Finds a gene's number by any of its names in one naming.
class GeneIndex {
 public:
  explicit GeneIndex(const io::NameColumn& naming);

  /// -1 if there is none. R and Seurat rewrite '-', '_' and '.' in names, so failing an exact match
  /// these count as equal.
  std::int32_t find(const std::string& name) const;

 private:
  std::unordered_map<std::string, std::int32_t> genes_;
};

/// How a data set's features lead to a list of genes.
struct Route {
  std::vector<std::int32_t> gene_of_feature;
  /// The number of distinct genes that are reached.
  Index genes = 0;
  /// For the log.
  std::string description;
};

/// Tries every naming of the features against every naming of `genes`, also by way of `map`, and
/// returns the route that reaches the most genes.
Route find_route(const GeneNames& features, const GeneNames& genes, const GeneMap& map);

/// Puts symbols from `map` in front of features that have only ids, so that gene sets match them.
GeneNames with_symbols(GeneNames features, const GeneMap& map);

}  // namespace priorgraph::features
