// Reading a table of gene names, and keeping gene names in a model.
#include <algorithm>
#include <cmath>
#include <set>

#include "gene_names.hpp"
#include "priorgraph/features/gene_match.hpp"
#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

/// A number, or HCOP's list of the databases that agree.
double support_of(const io::Table& table, std::size_t row, std::size_t column) {
  if (!table.is_number(row, column)) return std::ranges::count(table.rows[row][column], ',') + 1;
  const double support = table.number(row, column);
  return std::isnan(support) ? 0 : support;
}

GeneMap map_from(const io::Table& table) {
  const auto support = table.find_column({"support_n", "support", "score", "confidence"});
  // The header counts as a row, in case the table has none; as a title it matches no gene.
  GeneMap map{.path = table.path, .ranks = {0}};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    map.ranks.push_back(support ? support_of(table, row, *support) : 0);
  }
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    io::NameColumn naming{table.header[column], {clean_gene_name(table.header[column])}};
    for (const auto& row : table.rows) naming.names.push_back(clean_gene_name(row[column]));
    // Biotypes and flags have few values.
    const std::size_t enough = std::min<std::size_t>(100, table.rows.size() / 2);
    std::set<std::string_view> distinct;
    for (std::size_t i = 1; i < naming.names.size() && distinct.size() < enough; ++i)
      distinct.insert(naming.names[i]);
    const bool numbers_rows =
        naming.title.empty() && are_ids(naming.names) && naming.names.back().size() < 7;
    if (column != support && distinct.size() >= enough && !numbers_rows)
      map.columns.push_back(std::move(naming));
  }
  if (map.columns.size() < 2) {
    throw InputError(table.path,
                     "a gene map needs two columns of gene names, but its columns are " +
                         io::some_of(table.header));
  }
  return map;
}

}  // namespace

GeneMap read_gene_map(const parallel::Comm& comm, const std::string& path) {
  GeneMap map;
  if (!path.empty()) comm.agree([&] { map = map_from(io::read_table(path)); });
  return map;
}

void put_gene_names(io::Parts& parts, const std::string& name, const GeneNames& names) {
  std::vector<std::string> titles;
  for (const io::NameColumn& naming : names) {
    parts.put(name + "/" + std::to_string(titles.size()), naming.names);
    titles.push_back(naming.title);
  }
  parts.put(name + "/titles", titles);
}

GeneNames get_gene_names(const io::Parts& parts, const std::string& name) {
  GeneNames names;
  for (const std::string& title : parts.get<std::vector<std::string>>(name + "/titles")) {
    names.push_back(
        {title, parts.get<std::vector<std::string>>(name + "/" + std::to_string(names.size()))});
    parts.require(names.back().names.size() == names.front().names.size(), name);
  }
  parts.require(!names.empty(), name);
  return names;
}

}  // namespace priorgraph::features
